// The structs of kernels/ops/, field for field. std430 lays them out as C++ does.
#define DeviceAddress uint64_t
#define output output_  // a reserved word

const uint kNone = 0;
// PixelFormat
const uint kRgba16F = 1, kRgba32F = 2, kR11G11B10F = 3, kRgb10A2 = 4, kRgba8 = 5, kBgra8 = 6, kRgb9E5 = 7,
           kRg16F = 8, kRg32F = 9, kR16F = 10, kR32F = 11, kR16Unorm = 12, kR24UnormX8 = 13, kR8Unorm = 14;
// Encoding
const uint kSrgb = 1, kPq = 2;

const int kTokenSide = 4;
const int kRepeatSide = 8;
const int kLabelRows = 9, kLabelWords = 10;
const uint kRepairCounted = 2;
const int kScanRunWords = 4096;

struct Extent {
  int width, height;
};

struct Image {
  DeviceAddress address;
  uint pitch, format;
};

struct FrameState {
  float exposure, gain, history_scale;
  uint repaired;
  float peak;
  uint depth_is_distance;
};

struct Sampling {
  Extent render, output, tokens;
  float scale_x, scale_y, jitter_x, jitter_y;
};

struct HistoryPlanes {
  DeviceAddress color, memory;
};

struct Repeats {
  uint hash, wait, same;
};

struct ExposureOp {
  Image color, exposure_image;
  DeviceAddress state;
  Extent render;
  float exposure, exposure_scale, pre_exposure;
  uint hdr, reset;
  Image depth;
  uint depth_inverted, encoding;
};

struct OnePassOp {
  DeviceAddress weights, state, repaired_frames;
  Image color, depth, motion, output;
  HistoryPlanes previous, history;
  Sampling sampling;
  Extent motion_size;
  float motion_scale_x, motion_scale_y, motion_offset_x, motion_offset_y;
  uint depth_inverted, hdr, encoding, reset;
  float memory_scale, limit;
  DeviceAddress previous_alpha, alpha, repeats;
  Image mask;
  Extent previous_size;
  float previous_jitter_x, previous_jitter_y;
  DeviceAddress previous_marks, marks;
};

struct PresentOp {
  DeviceAddress state, history, alpha;
  Image output;
  Extent size;
  float sharpness;
  uint encoding, hdr;
};

struct ResampleOp {
  HistoryPlanes from, to;
  DeviceAddress from_alpha, to_alpha;
  Extent from_size, to_size;
};

struct RepeatOp {
  Image color;
  DeviceAddress vectors, repeats;
  Extent render;
  uint first;
};

struct ScaleOp {
  Image color, output;
  Sampling sampling;
  int first_column;
  uint alpha;
};

struct LabelOp {
  Image output;
  DeviceAddress state;
  Extent size;
  int dot_side;
  float white;
  uint dots[kLabelRows][kLabelWords];
};

struct ScanOp {
  DeviceAddress values, found;
  Extent words;
  uint pitch, not_finite, mark;
};
