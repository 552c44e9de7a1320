// d4r-dump-launches: runs a few small frames of an engine through the HIP back end and the stand-in runtime,
// and writes each launch. engines/tools/capture/dump.h has the format.
//
// dump.txt starts with "d4r-launch-dump 1", and names the engine, target and sizes. A dump's expected/ is the
// wave model's result. A card rounds sums and approximates functions in its own way, so compare the values
// that changed within a tolerance: the conformance suite allows a block's halves 0.015 plus 0.4%. All other
// bytes must stay. An output that the kernel does not read starts as 0xff.
#include <climits>
#include <stdexcept>

#include "absl/strings/str_cat.h"
#include "engines/tools/capture/recorder.h"
#include "proto/command_line/command_line.h"
#include "tests/support/test_devices.h"

namespace d4r::test {
namespace {

namespace fs = std::filesystem;

constexpr int kFormatVersion = 1;

absl::Status Dump(const Arguments& arguments) try {
  const fs::path folder = arguments.operands[0];
  const std::string engine_name = arguments.Get("engine", "K");
  const std::string target = arguments.Get("target", "gfx1201");
  const int frames = Check(arguments.GetCount("frames", INT_MAX, "2"));
  const Size render = Check(arguments.GetSize("render", "26x17"));
  const Size output = Check(arguments.GetSize("output", "45x30"));
  const capture::Scene scene = {
      .render = {render.width, render.height}, .output = {output.width, output.height}, .frames = frames};
  if (!target.starts_with("gfx")) throw std::invalid_argument("--target must be a Radeon's, such as gfx1201");
  if (fs::exists(folder) && !fs::is_empty(folder))
    throw std::invalid_argument(folder.string() + " is not empty");

  const auto device = Check(OpenOnFakeHip(target)).device;
  auto launches = Check(capture::CaptureScene(*device, engine_name, DefaultDataDir() / "weights", scene));
  Check(WritePrivateFile(folder / "dump.txt",
                         absl::StrCat("d4r-launch-dump ", kFormatVersion, "\nengine ", engine_name,
                                      "\ntarget ", target, "\nrender ", render.ToString(), "\noutput ",
                                      output.ToString(), "\nframes ", frames, "\n")));
  for (size_t number = 0; capture::Launch& launch : launches) {
    const fs::path own = folder / capture::DumpName(number++, launch.kernel);
    Check(capture::SaveLaunch(own, std::move(launch), device->info(), DefaultDataDir() / "kernels"));
  }
  return absl::OkStatus();
} catch (const std::exception& error) {
  return absl::InternalError(error.what());
}

Verb Declaration() {
  return {"",
          "NEW_FOLDER",
          "Writes each launch of a few small frames, with its buffers before and after.",
          {{"engine", "NAME", "(default: K)"},
           {"target", "NAME", "the chip, whose code objects must have been built (default: gfx1201)"},
           {"render", "WxH", "(default: 26x17)"},
           {"output", "WxH", "(default: 45x30)"},
           {"frames", "N", "how many; the first has no history (default: 2)"}},
          Dump};
}

}  // namespace
}  // namespace d4r::test

int main(int argc, char** argv) {
  return d4r::RunCommandLine({.name = "d4r-dump-launches", .verbs = {d4r::test::Declaration()}}, argc, argv);
}
