// Each error names the file or field and the cause, and leaves nothing behind.
#include "tests/e2e/user.h"

namespace d4r::e2e {
namespace {

namespace fs = std::filesystem;
using clip::Contents;

struct BadInputTest : UserTest {
  void ExpectRefused(const Words& arguments, const std::string& cause) const {
    EXPECT_TRUE(FailsWith(Ctl(arguments), cause)) << "expected: " << cause;
    EXPECT_FALSE(fs::exists(folder / "out"));
    EXPECT_TRUE(fs::is_empty(temporary));
  }

  void CutInHalf(const Path& name) const {
    const std::string whole = Contents(folder / name);
    folder.Write(name, whole.substr(0, whole.size() / 2));
  }

  Json description = CopySample(3);
  Words upscale = Upscale(WriteClip(description));
};

TEST_F(BadInputTest, Description) {
  CutInHalf("clip.json");
  ExpectRefused(upscale, "clip.json: is cut short");
  fs::remove(folder / "clip.json");
  ExpectRefused(upscale, "clip.json: cannot open it: No such file");
  ExpectRefused(Upscale(folder / "frames/0000.exr"), "0000.exr: is an EXR image");
}

TEST_F(BadInputTest, LastFrame) {
  CutInHalf("frames/0023.exr");
  ExpectRefused(upscale, "frames/0023.exr: is cut short");
  const clip::Picture color = clip::Pattern({128, 72}, 3);
  Must(clip::WriteExr(folder / "frames/0023.exr", {{&color, {"R", "G", "B"}}}));
  ExpectRefused(upscale, "frames/0023.exr: a channel is missing: it needs motion.X and motion.Y");
  WriteFrame(folder / "frames/0023.exr", clip::PatternFrame({128, 70}));
  ExpectRefused(upscale, "frames/0023.exr: is 128x70, but the clip's render size is 128x72");
  fs::remove(folder / "frames/0023.exr");
  ExpectRefused(upscale, "frames/0023.exr: cannot open it: No such file");
}

TEST_F(BadInputTest, Reference) {
  CutInHalf("reference/0023.exr");
  ExpectRefused(upscale, "reference/0023.exr: is cut short");
}

TEST_F(BadInputTest, Engine) {
  upscale.emplace_back("--engine=Nonesuch");
  ExpectRefused(upscale, "Nonesuch");
}

TEST_F(BadInputTest, GpuMemoryForTheCpu) {
  upscale.emplace_back("--memory=gpu");
  ExpectRefused(upscale, "cannot keep frames in GPU memory: the daemon runs on the cpu back end");
}

TEST_F(BadInputTest, Weights) {
  const Path weights = "weights/q.safetensors";
  variables["D4R_DATA_DIR"] = folder.path();
  ExpectRefused(upscale, folder / weights);
  folder.Write(weights, Contents(D4R_BUILD_DIR / weights));
  CutInHalf(weights);
  ExpectRefused(upscale, folder / weights);
  ExpectRefused(upscale, "cut short");
}

TEST_F(BadInputTest, OutputFolderThatIsAFile) {
  ExpectRefused(Upscale(folder / "clip.json", "README.md"), "README.md: cannot make the folder");
}

TEST_F(BadInputTest, OutputFolderThatHoldsTheClip) {
  const Path clip = WriteClip(CopySample(24));
  const std::string before = Contents(folder / "frames/0000.exr");
  fs::create_directory_symlink("frames", folder / "link");
  ExpectRefused(Upscale(clip, "link"), "link: holds an input");
  EXPECT_TRUE(Contents(folder / "frames/0000.exr") == before);
}

}  // namespace
}  // namespace d4r::e2e
