// Weights, and the dumps of kernel authors.
#include <zip.h>

#include <set>

#include "absl/strings/str_cat.h"
#include "engines/tools/capture/npz.h"
#include "engines/tools/capture/recorder.h"
#include "engines/tools/capture/relations.h"
#include "engines/tools/capture/replay.h"
#include "kernels/backends/cpu/cpu_device.h"
#include "kernels/backends/open_device.h"
#include "tests/fuzz/fuzzer.h"

namespace d4r::fuzz {
namespace {

namespace fs = std::filesystem;

Network TinyNetwork() {
  EmbedWeights weights;
  weights.hidden = weights.embed = Linear(3, 2);
  return {weights};
}

// An input is the header and the tensors. The header's length is put before them, unless there are no
// tensors.
Inputs WeightSeeds() {
  std::string header = R"({"__metadata__": {"d4r_format": "1", "engine": "K"})";
  std::string data;
  TinyNetwork().ForEachTensor([&](const std::string& name, const std::vector<int>& shape, auto& values) {
    const bool halves = shape.size() == 2;
    const size_t begin = data.size();
    data.append(values.size() * (halves ? 2 : 4), '<');
    absl::StrAppend(&header, R"(, "stage.)", name, R"(": {"dtype": ")", halves ? "F16" : "F32",
                    R"(", "shape": [)", shape[0], halves ? absl::StrCat(", ", shape[1]) : "",
                    R"(], "data_offsets": [)", begin, ", ", data.size(), "]}");
  });
  header += '}';
  return {Join({header, data}), BytesOf(uint64_t{header.size()}) + header + data};
}

absl::Status ReadWeights(std::string_view input) {
  const Inputs parts = Split(input, 2);
  const std::string bytes =
      parts[1].empty() ? parts[0] : BytesOf(uint64_t{parts[0].size()}) + parts[0] + parts[1];
  D4R_TRY_ASSIGN(const WeightFile file, WeightFile::Open(Put("k.safetensors", bytes), "K"));
  Network network = TinyNetwork();
  return file.Fill("stage", network);
}

const Fuzzer weights("weights", WeightSeeds, ReadWeights);

constexpr std::array kDumpFiles = {"manifest.txt", "args.bin", "alloc-0.bin", "alloc-1.bin",
                                   "expected/alloc-1.bin"};

Inputs DumpSeeds() {
  const std::string manifest =
      "kernel back\r\nlaunch 2 1 1 64 1 1 0\nargs 24\nalloc 0 0x1000 4\npointer 0 0 1\n\n"
      "alloc 1 0x2000 2\npointer 8 1 2\ntexture 16\n";
  return {Join({manifest, std::string(24, 'a'), "four", "to", "go"})};
}

absl::Status ReadDump(std::string_view input) {
  const Inputs parts = Split(input, kDumpFiles.size());
  for (size_t i = 0; i < parts.size(); ++i) Put(fs::path("dump") / kDumpFiles[i], parts[i]);
  D4R_TRY_ASSIGN(const capture::Dump dump, capture::ReadDump(Scratch() / "dump"));
  for (const capture::Pointer& pointer : dump.pointers) {
    Require(pointer.offset + sizeof(uint64_t) <= dump.arguments.size() &&
                pointer.delta <= dump.allocations.at(pointer.allocation).before.size(),
            "a pointer lies inside the arguments, and points into its allocation");
  }
  return absl::OkStatus();
}

const Fuzzer dump("dump", DumpSeeds, ReadDump);

Device& Cpu() {
  static const std::unique_ptr<Device> device = MakeCpuDevice(1);
  return *device;
}

size_t saved_launches = 0;

// One launch of each kernel is saved. An input is its number, and new arguments for it.
Inputs LaunchSeeds() {
  Inputs seeds;
  std::set<std::string> kernels;
  for (const EngineInfo& engine : ListEngines()) {
    const capture::Scene scene = {.render = {7, 5}, .output = {13, 9}, .frames = 1, .alpha = true};
    for (const capture::Launch& launch :
         Must(capture::CaptureScene(Cpu(), engine.name, DefaultDataDir() / "weights", scene))) {
      // The many shapes of a block differ little, and are slow.
      if (!kernels.insert(launch.kernel.substr(0, launch.kernel.find("_c"))).second) continue;
      const fs::path folder = Scratch() / std::to_string(seeds.size());
      Require(SaveLaunch(folder, launch, Cpu().info(), "").ok(), "a launch can be saved");
      seeds.push_back(static_cast<char>(seeds.size()) + Contents(folder / "args.bin"));
    }
  }
  saved_launches = seeds.size();
  return seeds;
}

absl::Status ReplayLaunch(std::string_view input) {
  const fs::path folder = Scratch() / std::to_string(Take<uint8_t>(input) % saved_launches);
  std::string arguments(input);
  arguments.resize(fs::file_size(folder / "args.bin"));
  Put(folder / "args.bin", arguments);
  D4R_TRY_ASSIGN(const capture::Launch launch, capture::LoadLaunch(folder));
  return capture::RunOnce(Cpu(), launch).status();
}

const Fuzzer launch("launch", LaunchSeeds, ReplayLaunch);

constexpr size_t kArrays = 8;  // two phases

std::string Npy(const std::string& type, const std::string& order) {
  const std::string header =
      absl::StrCat("{'descr': '", type, "', 'fortran_order': ", order, ", 'shape': (2, 2), }\n");
  return absl::StrCat("\x93NUMPY\x01", std::string(1, 0), BytesOf<uint16_t>(header.size()), header,
                      "88888888");
}

// A mutation seldom survives a zip's checksums, so an input may also be the arrays alone.
fs::path Zip(std::string_view input) {
  if (input.starts_with("PK")) return Put("phases.npz", input);
  fs::path file = Put("phases.npz", "");
  zipFile zip = zipOpen(file.c_str(), APPEND_STATUS_CREATE);
  const Inputs arrays = Split(input, kArrays);
  for (size_t i = 0; i < kArrays; ++i) {
    const std::string name = absl::StrCat("p", 1 + i / 4, "_w0_", std::string(1, 'A' + i % 4), ".npy");
    zipOpenNewFileInZip(zip, name.c_str(), nullptr, nullptr, 0, nullptr, 0, nullptr, i == 0 ? Z_DEFLATED : 0,
                        1);
    zipWriteInFileInZip(zip, arrays[i].data(), arrays[i].size());
  }
  Require(zipClose(zip, nullptr) == ZIP_OK, "a zip can be written");
  return file;
}

Inputs NpzSeeds() {
  const std::string phase =
      Join({Npy("|u1", "False"), Npy("|u1", "True"), Npy("<f2", "False"), Npy(">u2", "True")});
  return {phase + phase, Contents(Zip(phase + phase))};
}

absl::Status ReadNpz(std::string_view input) { return capture::FindRelations(Zip(input), 0).status(); }

const Fuzzer npz("npz", NpzSeeds, ReadNpz);

}  // namespace
}  // namespace d4r::fuzz
