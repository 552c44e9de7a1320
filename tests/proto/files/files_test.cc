// The one reader and writer, in proto/files.
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <iterator>

#include "tests/support/clip_fixtures.h"

namespace d4r::clip {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;

int ModeOf(const Path& path) { return static_cast<int>(fs::status(path).permissions()); }

struct FilesTest : ::testing::Test {
  ~FilesTest() override { umask(old_umask); }
  auto Entries() const { return std::distance(fs::directory_iterator(folder.path()), {}); }

  mode_t old_umask = umask(022);
  ScratchFolder folder;
  Path file = folder.Write("file", "old");
};

TEST_F(FilesTest, AnOldFileKeepsItsMode) {
  EXPECT_EQ(ModeOf(file), 0644);
  for (const int mode : {0600, 0664, 0755}) {
    chmod(file.c_str(), mode);
    Must(WriteFile(file, std::to_string(mode)));
    EXPECT_EQ(ModeOf(file), mode);
    EXPECT_EQ(Contents(file), std::to_string(mode));
  }
  EXPECT_EQ(Entries(), 1);
}

TEST_F(FilesTest, WhatIsPrivateIsSoAtEveryNewLevel) {
  Must(MakeFolder(folder / "open"));
  Must(MakeFolder(folder / "open/a/b", Readers::kOwner));
  Must(WriteFile(folder / "open/a/b/c", "", Readers::kOwner));
  EXPECT_EQ(ModeOf(folder / "open"), 0755);
  EXPECT_EQ(ModeOf(folder / "open/a"), 0700);
  EXPECT_EQ(ModeOf(folder / "open/a/b"), 0700);
  EXPECT_EQ(ModeOf(folder / "open/a/b/c"), 0600);
  EXPECT_THAT(ErrorOf(MakeFolder(file)), HasSubstr("file: cannot make the folder: Not a directory"));
}

TEST_F(FilesTest, LinksAreFollowedAndStay) {
  Must(MakeFolder(folder / "links"));
  fs::create_symlink("../file", folder / "links/near");
  fs::create_symlink(folder / "links/near", folder / "far");
  fs::create_symlink("../unmade", folder / "links/dangling");
  fs::create_symlink("loop", folder / "loop");
  Must(WriteFile(folder / "far", "new"));
  Must(WriteFile(folder / "links/dangling", "made"));
  EXPECT_THAT(ErrorOf(WriteFile(folder / "loop", "")), HasSubstr("symbolic links"));
  EXPECT_EQ(Contents(file), "new");
  EXPECT_EQ(Contents(folder / "unmade"), "made");
  for (const char* link : {"far", "links/near", "links/dangling", "loop"})
    EXPECT_TRUE(fs::is_symlink(folder / link)) << link;
}

TEST_F(FilesTest, OnlyAPlainFileIsReadOrReplaced) {
  ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
  fs::create_symlink("pipe", folder / "link");
  for (const char* name : {"pipe", "link"}) {
    EXPECT_THAT(ErrorOf(WriteFile(folder / name, "")), HasSubstr("it is not a regular file"));
    EXPECT_THAT(ErrorOf(ReadFile(folder / name, 9)), HasSubstr("is not a regular file"));
  }
  EXPECT_TRUE(fs::is_fifo(folder / "link"));
  EXPECT_THAT(ErrorOf(WriteFile(folder.path(), "")), HasSubstr("Is a directory"));
  EXPECT_EQ(Entries(), 3);
}

TEST_F(FilesTest, AFileThatMayNotBeWrittenStays) {
  if (geteuid() == 0) GTEST_SKIP() << "root may write any file";
  chmod(file.c_str(), 0444);
  EXPECT_THAT(ErrorOf(WriteFile(file, "new")), HasSubstr("Permission denied"));
  EXPECT_EQ(Contents(file), "old");
}

TEST_F(FilesTest, TheLongestNameWorks) {
  EXPECT_EQ(Contents(folder.Write(std::string(255, 'n'), "new")), "new");
}

TEST_F(FilesTest, ALimitOnSizeCostsNeitherTheOldFileNorTheProcess) {
  const auto write_too_much = [&] {
    const rlimit limit = {1000, 1000};
    setrlimit(RLIMIT_FSIZE, &limit);
    std::_Exit(WriteFile(file, std::string(1001, 'x')).ok() ? 0 : 3);
  };
  EXPECT_EXIT(write_too_much(), testing::ExitedWithCode(3), "");
  EXPECT_EQ(Contents(file), "old");
  EXPECT_EQ(Entries(), 1);
}

TEST_F(FilesTest, ADraftShowsOnlyOnceItIsCommitted) {
  Must(Must(FileDraft::Open(file)).Append("dropped"));
  EXPECT_EQ(Entries(), 1);
  FileDraft draft = Must(FileDraft::Open(file));
  Must(draft.Append("one "));
  Must(draft.Append("two"));
  EXPECT_EQ(Contents(file), "old");
  Must(draft.Commit());
  EXPECT_EQ(Contents(file), "one two");
}

TEST_F(FilesTest, ReadingStopsAtItsLimit) {
  EXPECT_EQ(Must(ReadFile(file, 3)), "old");
  EXPECT_EQ(ErrorOf(WithoutPath(ReadFile(file, 2).status(), file)), "has 3 bytes; the limit is 2");
  EXPECT_TRUE(absl::IsNotFound(ReadFile(file / "below", 3).status()));
}

TEST_F(FilesTest, AStartIsReadWhateverSizeTheFileStates) {
  EXPECT_EQ(Must(ReadFileStart(file, 2)), "ol");
  EXPECT_EQ(Must(ReadFileStart(file, 9)), "old");
  EXPECT_EQ(Must(ReadFileStart("/proc/self/status", 5)), "Name:");
  ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
  EXPECT_THAT(ErrorOf(ReadFileStart(folder / "pipe", 1)), HasSubstr("is not a regular file"));
}

TEST_F(FilesTest, APrivateFileGetsAPrivateFolder) {
  Must(WritePrivateFile(folder / "new/file", "secret"));
  EXPECT_EQ(ModeOf(folder / "new"), 0700);
  EXPECT_EQ(ModeOf(folder / "new/file"), 0600);
}

TEST_F(FilesTest, AnInputIsKnownByAnyName) {
  Must(MakeFolder(folder / "links"));
  Must(MakeFolder(folder / "other"));
  fs::create_symlink(file, folder / "links/soft");
  fs::create_hard_link(file, folder / "hard");
  InputFiles inputs;
  inputs.Add(folder / "links/soft");
  for (const char* name : {"file", "hard", "links/soft", "other/../file", "unmade/../file"})
    EXPECT_THAT(ErrorOf(inputs.CheckOutput(folder / name)), HasSubstr("is an input")) << name;
  for (const char* name : {"", "links/", "unmade/../links"})
    EXPECT_THAT(ErrorOf(inputs.CheckOutputFolder(folder / name)), HasSubstr("holds an input")) << name;
  Must(inputs.CheckOutputFolder(folder / "other"));
  Must(inputs.CheckOutput(folder / "other/new"));
  EXPECT_TRUE(fs::is_empty(folder / "other"));
}

}  // namespace
}  // namespace d4r::clip
