// The kernels that a DLL, or any other file, carries as PTX in fatbins.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "proto/clip/file.h"

namespace d4r::ctl {

inline constexpr size_t kMaxKernelNameLength = 127;

struct Dll {
  std::string sha256;  // in hexadecimal
  // For each kernel, the hashes of the PTX modules that define it.
  std::map<std::string, std::set<uint64_t>> kernels;
};

// Every error begins with the path.
absl::StatusOr<Dll> ReadDll(const clip::Path& path);

// Whether PTX allows the letter in a name.
bool IsNameLetter(char letter);

}  // namespace d4r::ctl
