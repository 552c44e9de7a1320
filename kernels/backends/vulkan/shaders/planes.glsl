// Device memory by address. A name that ends in In is for what no thread of the dispatch writes: only those
// get a Radeon's scalar loads.
#define REFERENCES(Name, Type, bytes)                                                                  \
  layout(buffer_reference, std430, buffer_reference_align = bytes) restrict readonly buffer Name##In { \
    Type value;                                                                                        \
  };                                                                                                   \
  layout(buffer_reference, std430, buffer_reference_align = bytes) buffer Name##Out { Type value; }

REFERENCES(Byte, uint8_t, 1);
REFERENCES(Short, uint16_t, 2);
REFERENCES(Word, uint, 4);
REFERENCES(TwoWords, uvec2, 8);
REFERENCES(FourWords, uvec4, 16);
REFERENCES(State, FrameState, 4);
REFERENCES(Repeats, Repeats, 4);

// No plane has 4 GiB, and a 32-bit offset is cheaper.
DeviceAddress Element(DeviceAddress plane, int index, int bytes) { return plane + uint(index * bytes); }

int IndexOf(ivec2 size, ivec2 place) { return place.y * size.x + place.x; }
// A place outside repeats the nearest one inside.
ivec2 Nearest(ivec2 size, ivec2 place) { return min(max(place, 0), size - 1); }
int NearestIndex(ivec2 size, ivec2 place) { return IndexOf(size, Nearest(size, place)); }

ivec2 HistorySize(Extent size) { return (Size(size) + kTokenSide - 1) & -kTokenSide; }
ivec2 RepeatGrid(Extent render) { return (Size(render) + kRepeatSide - 1) / kRepeatSide; }

Texel LoadTexel(DeviceAddress plane, int index) {
  return Texel(UnpackHalves(TwoWordsIn(Element(plane, index, 8)).value));
}
void StoreTexel(DeviceAddress plane, int index, Texel texel) {
  TwoWordsOut(Element(plane, index, 8)).value = PackHalves(f16vec4(texel));
}

float LoadHalf(DeviceAddress plane, int index) {
  return HalfToFloat(uint(ShortIn(Element(plane, index, 2)).value));
}
void StoreHalf(DeviceAddress plane, int index, float value) {
  ShortOut(Element(plane, index, 2)).value = uint16_t(FloatToHalf(value));
}
