// What a fuzzer is, and what all of them need. docs/testing.md says how to run one.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace d4r::fuzz {

using Inputs = std::vector<std::string>;

// Each is a global, whose constructor lists it.
struct Fuzzer {
  // `run` returns the parser's verdict, and aborts on a broken promise. It must accept every seed, so that a
  // change of format cannot leave the fuzzer at the door. `seeds` is called first.
  Fuzzer(std::string_view name, Inputs (*seeds)(), absl::Status (*run)(std::string_view input));

  std::string_view name;
  Inputs (*seeds)();
  absl::Status (*run)(std::string_view input);
};

// Aborts unless it holds.
void Require(bool holds, std::string_view promise);

template <typename Value>
Value Must(absl::StatusOr<Value> value) {
  Require(value.ok(), value.status().ToString());
  return *std::move(value);
}

// A folder of this process's own.
const std::filesystem::path& Scratch();
// Writes a file in it, and returns its path.
std::filesystem::path Put(const std::filesystem::path& name, std::string_view contents);
std::string Contents(const std::filesystem::path& file);

// Several files as one input. Split gives `count` parts, with empty ones for those that are missing.
std::string Join(const Inputs& parts);
Inputs Split(std::string_view input, size_t count);

template <typename Plain>
std::string BytesOf(const Plain& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

// Takes it off the front of `input`, with zeros for what is missing.
template <typename Plain>
Plain Take(std::string_view& input) {
  Plain value = {};
  input.remove_prefix(input.copy(reinterpret_cast<char*>(&value), sizeof value));
  return value;
}

}  // namespace d4r::fuzz
