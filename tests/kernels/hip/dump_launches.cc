// d4r-dump-launches: runs a few small frames of an engine through the HIP back end and the stand-in runtime,
// and writes each launch. engines/tools/capture/dump.h has the format.
//
// dump.txt starts with "d4r-launch-dump 1", and names the engine, target and sizes. A dump's expected/ is the
// wave model's result. A card rounds sums and approximates functions in its own way, so compare the values
// that changed within a tolerance: the conformance suite allows a block's halves 0.015 plus 0.4%. All other
// bytes must stay. An output that the kernel does not read starts as 0xff.
#include <cstdlib>
#include <iostream>
#include <stdexcept>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "absl/flags/usage.h"
#include "absl/flags/usage_config.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "engines/tools/capture/recorder.h"
#include "tests/support/test_devices.h"

// NOLINTBEGIN: Abseil's macros
ABSL_FLAG(std::string, engine, "K", "the engine's name");
ABSL_FLAG(std::string, target, "gfx1201", "the chip, whose code objects must have been built");
ABSL_FLAG(std::string, render, "26x17", "the render size");
ABSL_FLAG(std::string, output, "45x30", "the output size");
ABSL_FLAG(int, frames, 2, "frames to dump; the first has no history");
// NOLINTEND

namespace d4r::test {
namespace {

namespace fs = std::filesystem;

constexpr char kUsage[] =
    "writes each launch of a small frame, with its buffers before and after.\n"
    "  d4r-dump-launches [OPTION...] NEW_FOLDER";
constexpr int kFormatVersion = 1;

Extent ParseSize(const std::string& flag, const std::string& text) {
  const std::vector<std::string> sides = absl::StrSplit(text, 'x');
  Extent size;
  if (sides.size() == 2 && absl::SimpleAtoi(sides[0], &size.width) &&
      absl::SimpleAtoi(sides[1], &size.height)) {
    return size;
  }
  throw std::invalid_argument(flag + " must be WIDTHxHEIGHT");
}

void Dump(const fs::path& folder) {
  const std::string engine_name = absl::GetFlag(FLAGS_engine);
  const std::string target = absl::GetFlag(FLAGS_target);
  const int frames = absl::GetFlag(FLAGS_frames);
  const capture::Scene scene = {.render = ParseSize("--render", absl::GetFlag(FLAGS_render)),
                                .output = ParseSize("--output", absl::GetFlag(FLAGS_output)),
                                .frames = frames};
  if (frames < 1) throw std::invalid_argument("--frames must be at least 1");
  if (!target.starts_with("gfx")) throw std::invalid_argument("--target must be a Radeon's, such as gfx1201");
  if (fs::exists(folder) && !fs::is_empty(folder))
    throw std::invalid_argument(folder.string() + " is not empty");

  const auto device = Check(OpenOnFakeHip(target)).device;
  auto launches = Check(capture::CaptureScene(*device, engine_name, DefaultDataDir() / "weights", scene));
  Check(WritePrivateFile(folder / "dump.txt",
                         absl::StrCat("d4r-launch-dump ", kFormatVersion, "\nengine ", engine_name,
                                      "\ntarget ", target, "\nrender ", absl::GetFlag(FLAGS_render),
                                      "\noutput ", absl::GetFlag(FLAGS_output), "\nframes ", frames, "\n")));
  for (size_t number = 0; capture::Launch& launch : launches) {
    const fs::path own = folder / capture::DumpName(number++, launch.kernel);
    Check(capture::SaveLaunch(own, std::move(launch), device->info(), DefaultDataDir() / "kernels"));
  }
}

}  // namespace
}  // namespace d4r::test

int main(int argc, char** argv) {
  absl::SetProgramUsageMessage(d4r::test::kUsage);
  absl::SetFlagsUsageConfig({.contains_help_flags = [](absl::string_view file) {
    return file.find("dump_launches") != absl::string_view::npos;
  }});
  const std::vector<char*> words = absl::ParseCommandLine(argc, argv);
  try {
    if (words.size() != 2) throw std::invalid_argument(d4r::test::kUsage);
    d4r::test::Dump(words[1]);
  } catch (const std::exception& error) {
    std::cerr << "d4r-dump-launches: " << error.what() << '\n';
    return EXIT_FAILURE;
  }
  return EXIT_SUCCESS;
}
