// The game's images, as kernels/ops/pixel_formats.h reads and writes them. Unless ANY_IMAGE holds, an
// image's address and pitch are multiples of its pixel's size, and it spans less than 4 GiB.
#ifndef ANY_IMAGE
#define ANY_IMAGE true
#endif

uint BytesPerPixel(uint format) {
  const uint kOfEight = 1 << kRgba16F | 1 << kRg32F;
  const uint kOfTwo = 1 << kR16F | 1 << kR16Unorm;
  const uint bit = 1 << format;
  return format == kRgba32F      ? 16
         : (bit & kOfEight) != 0 ? 8
         : (bit & kOfTwo) != 0   ? 2
         : format == kR8Unorm    ? 1
                                 : 4;
}

bool GoesByBytes(Image image) {
  return ANY_IMAGE && ((uint(image.address) | image.pitch) & BytesPerPixel(image.format) - 1) != 0;
}

DeviceAddress AddressInRow(Image image, int row, uint in_row) {
  if (ANY_IMAGE) return image.address + uint64_t(uint(row)) * image.pitch + in_row;
  return image.address + (row * image.pitch + in_row);
}

DeviceAddress PixelAddress(Image image, ivec2 place) {
  return AddressInRow(image, place.y, place.x * BytesPerPixel(image.format));
}

Image WithFormat(Image image, uint format) { return Image(image.address, image.pitch, format); }

// Of an image that does not go by bytes.
uvec4 FetchAligned(Image image, ivec2 place) {
  const DeviceAddress at = PixelAddress(image, place);
  const uint bytes = BytesPerPixel(image.format);
  uvec4 words = uvec4(0);
  if (bytes == 4) {
    words.x = WordIn(at).value;
  } else if (bytes == 8) {
    words.xy = TwoWordsIn(at).value;
  } else if (bytes == 16) {
    words = FourWordsIn(at).value;
  } else if (bytes == 2) {
    words.x = uint(ShortIn(at).value);
  } else {
    words.x = uint(ByteIn(at).value);
  }
  return words;
}

// Apart from DecodePixel, so that several images can be on their way at once.
uvec4 FetchPixel(Image image, ivec2 place) {
  if (!GoesByBytes(image)) return FetchAligned(image, place);
  const DeviceAddress at = PixelAddress(image, place);
  uvec4 words = uvec4(0);
  [[dont_unroll]] for (uint i = 0; i < BytesPerPixel(image.format); ++i)
    words[i / 4] |= uint(ByteIn(at + i).value) << i % 4 * 8;
  return words;
}

vec4 FromBytes(uint word) {
  return vec4(FromUnorm(word, 0, 8), FromUnorm(word, 8, 8), FromUnorm(word, 16, 8), FromUnorm(word, 24, 8));
}

// Channels that the format lacks read as 0, alpha as 1.
vec4 DecodePixel(uint format, uvec4 words) {
  const uint word = words.x;
  vec4 pixel = vec4(0, 0, 0, 1);
  [[dont_flatten]] if (format == kRgba16F) {
    pixel = vec4(unpackHalf2x16(word), unpackHalf2x16(words.y));
  } else [[dont_flatten]] if (format == kR32F || format == kRg32F) {
    pixel.xy = FloatOf(words.xy);
  } else [[dont_flatten]] if (format == kR16F || format == kRg16F) {
    pixel.xy = unpackHalf2x16(word);
  } else [[dont_flatten]] if (format == kR11G11B10F) {
    pixel.xyz = vec3(FromSmallFloat(word, 0, 11), FromSmallFloat(word, 11, 11), FromSmallFloat(word, 22, 10));
  } else [[dont_flatten]] if (format == kRgba32F) {
    pixel = FloatOf(words);
  } else [[dont_flatten]] if (format == kRgb10A2) {
    pixel = vec4(FromUnorm(word, 0, 10), FromUnorm(word, 10, 10), FromUnorm(word, 20, 10),
                 FromUnorm(word, 30, 2));
  } else [[dont_flatten]] if (format == kRgba8 || format == kBgra8) {
    pixel = format == kBgra8 ? FromBytes(word).zyxw : FromBytes(word);
  } else [[dont_flatten]] if (format == kRgb9E5) {
    pixel = FromRgb9E5(word);
  } else {
    pixel.x = format == kR24UnormX8 ? FromUnorm(word, 0, 24)
              : format == kR16Unorm ? FromUnorm(word, 0, 16)
                                    : FromUnorm(word, 0, 8);
  }
  return pixel;
}

vec4 LoadPixel(Image image, ivec2 place) { return DecodePixel(image.format, FetchPixel(image, place)); }

vec4 SaturateColor(vec4 p, float largest) {
  return vec4(Saturate(p.x, largest), Saturate(p.y, largest), Saturate(p.z, largest), p.w);
}

// For colour formats. Values beyond the format's range saturate.
uvec4 EncodePixel(uint format, vec4 p) {
  uvec4 words = uvec4(0);
  [[dont_flatten]] if (format == kRgba16F) {
    // Too large a value has become infinite.
    const f16vec2 largest = f16vec2(kLargestHalf);
    const f16vec2 red_green = Max(Min(f16vec2(p.rg), largest), -largest);
    words.xy = PackHalves(f16vec4(red_green, Saturate(p.b, kLargestHalf), p.a));
  } else [[dont_flatten]] if (format == kRgba32F) {
    words = WordOf(SaturateColor(p, 3e38));
  } else [[dont_flatten]] if (format == kR11G11B10F) {
    words.x = ToSmallFloat(p.x, 0, 11) | ToSmallFloat(p.y, 11, 11) | ToSmallFloat(p.z, 22, 10);
  } else [[dont_flatten]] if (format == kRgb10A2) {
    words.x = ToUnorm(p.x, 0, 10) | ToUnorm(p.y, 10, 10) | ToUnorm(p.z, 20, 10) | ToUnorm(p.w, 30, 2);
  } else [[dont_flatten]] if (format == kRgb9E5) {
    words.x = ToRgb9E5(p);
  } else {
    const int red_at = format == kBgra8 ? 16 : 0;
    words.x =
        ToUnorm(p.x, red_at, 8) | ToUnorm(p.y, 8, 8) | ToUnorm(p.z, 16 - red_at, 8) | ToUnorm(p.w, 24, 8);
  }
  return words;
}

void StorePixel(Image image, ivec2 place, vec4 pixel) {
  const DeviceAddress at = PixelAddress(image, place);
  const uvec4 words = EncodePixel(image.format, pixel);
  const uint bytes = BytesPerPixel(image.format);
  if (GoesByBytes(image)) {
    [[dont_unroll]] for (uint i = 0; i < bytes; ++i)
      ByteOut(at + i).value = uint8_t(words[i / 4] >> i % 4 * 8);
  } else if (bytes == 8) {
    TwoWordsOut(at).value = words.xy;
  } else if (bytes == 4) {
    WordOut(at).value = words.x;
  } else {
    FourWordsOut(at).value = words;
  }
}

// Takes a transfer function off. Bad values stay bad, for Ingest to repair and count.
vec4 LinearPixel(uint encoding, vec4 pixel) {
  if (encoding == kNone) return pixel;
  [[unroll]] for (int c = 0; c < 3; ++c) {
    const float linear = encoding == kSrgb ? SrgbToLinear(pixel[c]) : PqToLinear(pixel[c]);
    pixel[c] = FloatOf(IsAmount(pixel[c]) ? WordOf(Min(linear, kLargestHalf)) : 0x7fc00000U);
  }
  return pixel;
}

// From encoded colour to the game's.
vec3 ShownColor(vec3 color, float inverse_gain, bool hdr, uint encoding) {
  [[unroll]] for (int c = 0; c < 3; ++c)
    color[c] = Decode(color[c], inverse_gain, hdr);
  if (encoding == kSrgb) return vec3(LinearToSrgb(color.r), LinearToSrgb(color.g), LinearToSrgb(color.b));
  if (encoding == kPq) return vec3(LinearToPq(color.r), LinearToPq(color.g), LinearToPq(color.b));
  return color;
}
