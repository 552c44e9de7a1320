// d4r-fuzz NAME [libFuzzer's options, and corpus folders or inputs]
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "tests/fuzz/fuzzer.h"

extern "C" int LLVMFuzzerRunDriver(int* argc, char*** argv, int (*run)(const uint8_t* data, size_t size));

namespace d4r::fuzz {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kSeparator = "\n=====\n";

std::vector<const Fuzzer*>& All() {
  static std::vector<const Fuzzer*> all;
  return all;
}

const Fuzzer* chosen = nullptr;

int RunOne(const uint8_t* data, size_t size) {
  const absl::Status verdict = chosen->run({reinterpret_cast<const char*>(data), size});
  Require(verdict.ok() || !verdict.message().empty(), "a refusal names its cause");
  return 0;
}

int Main(std::vector<char*> arguments) {
  for (const Fuzzer* fuzzer : All()) {
    if (arguments.size() > 1 && fuzzer->name == arguments[1]) chosen = fuzzer;
  }
  if (chosen == nullptr) {
    std::fputs("Usage: d4r-fuzz NAME [libFuzzer's options] [CORPUS... | INPUT...]\nNames:\n", stderr);
    for (const Fuzzer* fuzzer : All()) std::puts(std::string(fuzzer->name).c_str());
    return 2;
  }
  arguments.erase(arguments.begin() + 1);
  int count = 0;
  for (const std::string& seed : chosen->seeds()) {
    const absl::Status verdict = chosen->run(seed);
    Require(verdict.ok(), "seed " + std::to_string(count) + " is accepted: " + verdict.ToString());
    Put(fs::path("seeds") / std::to_string(count++), seed);
  }
  Require(count > 0, "it has a seed");
  std::string seeds = Scratch() / "seeds";
  if (std::ranges::none_of(arguments.begin() + 1, arguments.end(),
                           [](const char* word) { return fs::is_regular_file(word); })) {
    arguments.push_back(seeds.data());
  }
  int argc = static_cast<int>(arguments.size());
  char** argv = arguments.data();
  return LLVMFuzzerRunDriver(&argc, &argv, RunOne);
}

}  // namespace

Fuzzer::Fuzzer(std::string_view name, Inputs (*seeds)(), absl::Status (*run)(std::string_view))
    : name(name), seeds(seeds), run(run) {
  All().push_back(this);
}

void Require(bool holds, std::string_view promise) {
  if (holds) return;
  std::fprintf(stderr, "broken: %s\n", std::string(promise).c_str());
  std::abort();
}

const fs::path& Scratch() {
  static const struct Folder {
    Folder() {
      std::string name = fs::temp_directory_path() / "d4r-fuzz-XXXXXX";
      Require(mkdtemp(name.data()) != nullptr, "a folder can be made");
      path = name;
    }
    ~Folder() { fs::remove_all(path); }

    fs::path path;
  } folder;
  return folder.path;
}

fs::path Put(const fs::path& name, std::string_view contents) {
  fs::path file = Scratch() / name;
  fs::create_directories(file.parent_path());
  fs::remove(file);  // ext4 would write a truncated file to the disk at once
  Require((std::ofstream(file, std::ios::binary) << contents << std::flush).good(), "a file can be written");
  return file;
}

std::string Contents(const fs::path& file) {
  std::ostringstream bytes;
  bytes << std::ifstream(file, std::ios::binary).rdbuf();
  return bytes.str();
}

std::string Join(const Inputs& parts) {
  std::string input;
  for (const std::string& part : parts) input.append(part).append(kSeparator);
  return input;
}

Inputs Split(std::string_view input, size_t count) {
  Inputs parts(count);
  for (std::string& part : parts) {
    part = input.substr(0, input.find(kSeparator));
    input.remove_prefix(std::min(input.size(), part.size() + kSeparator.size()));
  }
  return parts;
}

}  // namespace d4r::fuzz

int main(int argc, char** argv) { return d4r::fuzz::Main({argv, argv + argc}); }
