// What the self-tester remembers, and what it makes of a check that goes wrong. A script plays the checking
// program.
#include "daemon/selftest/self_tester.h"

#include <fstream>
#include <functional>

#include "tests/support/clip_fixtures.h"

namespace d4r {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using enum Verdict::Result;

struct SelfTesterTest : testing::Test {
  SelfTesterTest() { Script(Says(kPassed)); }

  static std::string Says(Verdict::Result result) {
    return "echo 'a line from the runtime'; echo '" + ToJson({.engine = "K", .result = result}) + "'";
  }

  // The program stays the same, whatever it is to do.
  void Script(const std::string& commands) const {
    folder.Write("commands", commands);
    folder.Write("check", "#!/bin/sh\ncd \"${0%/*}\"; printf x >>runs; . ./commands\n");
    fs::permissions(options.program, fs::perms::owner_all);
  }

  Verdict Recall() const { return SelfTester(options, device).Recall(engine); }

  bool RecallChecks() const {
    folder.Write("runs", "");
    const bool recalled = Recall().recalled;
    EXPECT_EQ(recalled, clip::Contents(folder / "runs").empty());
    return !recalled;
  }

  clip::ScratchFolder folder;
  SelfTester::Options options = {folder.path(), folder / "cache", folder / "check"};
  DeviceInfo device = {"hip", "Radeon", "gfx1201", "0000:03:00.0", true, "6.4"};
  EngineInfo engine = {"K", "", "f16"};
};

TEST_F(SelfTesterTest, ChecksAgainWhenAnythingChanges) {
  const std::function<void()> changes[] = {
      [] {},
      [&] { device.name = "another Radeon"; },
      [&] { device.driver_version = "7.0"; },
      [&] { device.pci_address = "0000:0a:00.0"; },
      [&] { folder.Write("kernels/gfx1201/front.hsaco", "code"); },
      [&] { folder.Write("kernels/gfx1201/front.hsaco", "cede"); },
      [&] { device.target = "gfx1200"; },
      [&] { folder.Write("weights/k.safetensors", "weights"); },
      [&] { std::ofstream(options.program, std::ios::app) << "# a new build\n"; },
      [&] {
        for (const auto& entry : fs::directory_iterator(options.cache_dir)) fs::resize_file(entry, 150);
      }};
  for (const auto& change : changes) {
    change();
    EXPECT_TRUE(RecallChecks()) << "change " << &change - changes;
    EXPECT_FALSE(RecallChecks()) << "change " << &change - changes;
    EXPECT_EQ(Recall().result, kPassed);
  }
}

TEST_F(SelfTesterTest, AFailureStandsUntilACheckIsAskedFor) {
  Script(Says(kFailed));
  EXPECT_EQ(Recall().result, kFailed);
  Script(Says(kPassed));
  EXPECT_EQ(Recall().result, kFailed);
  EXPECT_EQ(SelfTester(options, device).Check(engine).result, kPassed);
  EXPECT_EQ(Recall().result, kPassed);
}

TEST_F(SelfTesterTest, ACrashFailsWithItsLastWords) {
  Script("ulimit -c 0; echo 'Memory access fault' >&2; kill -ABRT $$");
  EXPECT_EQ(Recall().result, kFailed);
  EXPECT_THAT(Recall().reason, HasSubstr("(Aborted); it said: Memory access fault"));
  EXPECT_FALSE(RecallChecks());
}

TEST_F(SelfTesterTest, AHangFails) {
  Script("exec sleep 100");
  options.timeout = std::chrono::milliseconds(50);
  EXPECT_EQ(Recall().result, kFailed);
  EXPECT_THAT(Recall().reason, HasSubstr("hung"));
}

TEST_F(SelfTesterTest, WhatSaysNothingOfTheDeviceIsNotRemembered) {
  for (const std::string& commands :
       {Says(kUnknown), std::string("kill -KILL $$"), std::string("exit 1"), std::string("echo '{}'")}) {
    Script(commands);
    EXPECT_EQ(Recall().result, kUnknown) << commands;
    EXPECT_TRUE(RecallChecks()) << commands;
  }
}

}  // namespace
}  // namespace d4r
