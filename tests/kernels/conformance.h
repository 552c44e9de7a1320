// Runs the same op, on the same random bytes, on a device and on the plain reference.
#pragma once

#include <functional>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "engines/tools/scene/host_image.h"
#include "kernels/ops/network.h"
#include "kernels/ops/op.h"
#include "tests/support/test_devices.h"

namespace d4r::test {

// |device - reference| may be absolute + relative * |reference|.
struct Tolerance {
  float absolute, relative;
};

// The RMS error over all tokens, and that of the worst token, as shares of the reference's RMS.
struct TokenTolerance {
  float overall, worst;
};

// For FP8 tokens whose layers work in halves: a few values round the other way.
inline constexpr TokenTolerance kRoundedOnce = {0.025F, 0.08F};

class ConformanceTest : public DeviceTest {
 protected:
  using Addresses = std::map<std::string, DeviceAddress>;

  float Uniform(float low, float high) { return std::uniform_real_distribution(low, high)(random_); }
  // Scaled so that each layer keeps its input's size, and exact in halves.
  Network RandomNetwork(Network network);

  // A named buffer, between guard bytes that the op must leave alone. Replaces one of the same name.
  void SetBytes(const std::string& name, const void* bytes, size_t size);
  template <typename T>
  void Set(const std::string& name, const std::vector<T>& values) {
    SetBytes(name, values.data(), values.size() * sizeof(T));
  }
  void SetHalves(const std::string& name, int count, const std::function<float(int)>& value);
  void SetFp8(const std::string& name, int count);
  // NaN, so that an element which the op does not write fails the comparison.
  void Poison(const std::string& name, size_t bytes) { Set(name, std::vector<uint8_t>(bytes, 0xff)); }

  // `network`, if any, is at the address named "weights". If the device lacks the op, the test ends as
  // skipped.
  void RunOnBoth(const std::function<Op(Addresses&)>& make_op, const Network* network = nullptr);

  void ExpectHalvesNear(const std::string& name, Tolerance tolerance);
  void ExpectFloatsNear(const std::string& name, Tolerance tolerance);
  void ExpectTokensNear(const std::string& name, int channels, bool fp8, TokenTolerance tolerance);
  // The image starts `offset` bytes into its buffer.
  void ExpectImageNear(const std::string& name, const HostImage& layout, Tolerance tolerance, int offset = 0);
  void ExpectSameBytes(const std::string& name);

  template <typename T>
  T OnDevice(const std::string& name, size_t index = 0) {
    return reinterpret_cast<const T*>(on_device_.at(name).data())[index];
  }
  template <typename T>
  T OnReference(const std::string& name) {
    return *reinterpret_cast<const T*>(on_reference_.at(name).data());
  }
  const std::vector<uint8_t>& BytesOnDevice(const std::string& name) { return on_device_.at(name); }
  // A test may change what is expected.
  std::vector<uint8_t>& BytesOnReference(const std::string& name) { return on_reference_.at(name); }

 private:
  using Buffers = std::map<std::string, std::vector<uint8_t>>;

  Buffers RunOn(Device& device, const std::function<Op(Addresses&)>& make_op, const Network* network) const;

  std::mt19937 random_{7};
  Buffers before_, on_device_, on_reference_;
};

}  // namespace d4r::test
