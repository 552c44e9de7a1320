// The channels of packed pixel formats. See ../constants.h.

D4R_RULE float Saturate(float value, float largest) { return Max(Min(value, largest), -largest); }

D4R_RULE float FromUnorm(uint32_t word, int first_bit, int bits) {
  const uint32_t largest = (1U << bits) - 1;
  return float(word >> first_bit & largest) * (1 / float(largest));
}

D4R_RULE uint32_t ToUnorm(float value, int first_bit, int bits) {
  const float largest = float((1U << bits) - 1);
  return uint32_t(Floor(Clamp(value, 0.F, 1.F) * largest + 0.5F)) << first_bit;
}

// The 11-bit and 10-bit floats are halves without a sign and with a shorter mantissa.
D4R_RULE float FromSmallFloat(uint32_t word, int first_bit, int bits) {
  return HalfToFloat(uint16_t((word >> first_bit & ((1U << bits) - 1)) << (15 - bits)));
}

D4R_RULE uint32_t ToSmallFloat(float value, int first_bit, int bits) {
  const int dropped = 15 - bits;
  const int half_bits = FloatToHalf(Clamp(value, 0.F, kLargestHalf)) & 0x7fff;
  return uint32_t(Min((half_bits + (1 << (dropped - 1))) >> dropped, 0x7bff >> dropped)) << first_bit;
}

D4R_RULE float PowerOfTwo(int exponent) { return FloatOf(uint32_t(exponent + 127) << 23); }

D4R_RULE Float4 FromRgb9E5(uint32_t word) {
  const float step = PowerOfTwo(int(word >> 27) - 24);
  const Float4 pixel = {float(word & 511) * step, float(word >> 9 & 511) * step,
                        float(word >> 18 & 511) * step, 1};
  return pixel;
}

D4R_RULE uint32_t ToRgb9E5(Float4 pixel) {
  const float kLargest = 65408;
  const float r = Clamp(pixel.x, 0.F, kLargest);
  const float g = Clamp(pixel.y, 0.F, kLargest);
  const float b = Clamp(pixel.z, 0.F, kLargest);
  // Rounded to 9 bits first, so that a mantissa of 512 takes the next exponent.
  const uint32_t rounded_top = WordOf(Max(r, Max(g, b))) + (1U << 14);
  const int exponent = Max(int(rounded_top >> 23) - 111, 0);
  const float scale = PowerOfTwo(24 - exponent);
  return uint32_t(Floor(r * scale + 0.5F)) | uint32_t(Floor(g * scale + 0.5F)) << 9 |
         uint32_t(Floor(b * scale + 0.5F)) << 18 | uint32_t(exponent) << 27;
}
