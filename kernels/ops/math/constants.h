// A pixel's mathematics, written once. The files of this folder are in the language that C++ and GLSL share,
// and have no namespace. Each back end includes the -inl.h files in a namespace of its own, after it has
// defined these words:
//
//   Real, Whole, Truth  a float, an int and a bool for each lane, with the operators of numbers, and Both
//   Texel               four Reals, perhaps as halves, with +, - and *
//   D4R_RULE            what a function is declared with
//   on Reals            Min, Max, Clamp, Abs, Floor, Sqrt, Rsqrt, Reciprocal, Exp2, Log2, IsFinite, Select,
//                       CopySign, Fma (rounds once) and MulAdd (may round twice)
//   on Wholes           Max; ToReal, ToWhole (toward zero) and BitsOf
//   on Texels           MakeTexel, Fill, Channel, WithLast, Lower, Higher, Magnitude and AddScaled
//
// A `float`, an `int` or a `bool` is the same in all lanes. engines/training/temporal.py states the rules
// again in PyTorch, and a test holds the two together.
//
// The files of scalar/ are for back ends whose Real is a float. They also use the names of base/scalar.h and
// the structs of ops, and WordOf and FloatOf between a float and its bits.
#ifndef D4R_MATH_CONSTANTS_H_
#define D4R_MATH_CONSTANTS_H_

// A parameter that is only read.
#ifdef __cplusplus
#define D4R_IN(Type) const Type&
#else
#define D4R_IN(Type) Type
#endif

// Low enough for a filter's sums to fit a half.
const float kLargestEncoded = 4096.F;
const float kLargestMotion = 16384.F;
// What K gathers in a few hundred still frames. Without a bound, new samples count for less and less while
// the predicted detail keeps adding up, and a still picture drifts.
const float kLargestHistoryWeight = 4.F;
// Bounding what the network asks for keeps the picture finite whatever the weights do.
const float kLargestControl = 4.F;
const int kHistoryTaps = 6;

// How to read a frame's images.
struct PixelConventions {
  float gain;
  float motion_scale_x, motion_scale_y;    // stored value to output pixels
  float motion_offset_x, motion_offset_y;  // added after it
  bool hdr;
  bool depth_inverted;
  bool depth_is_distance;  // of either sign, and then not inverted whatever the game says
};

#endif
