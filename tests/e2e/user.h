// The fixture of the end-to-end tests: a user with the built programs, and sockets and folders of their own.
#pragma once

#include <memory>
#include <string>

#include "gmock/gmock.h"
#include "nlohmann/json.hpp"
#include "tests/e2e/process.h"
#include "tests/support/clip_fixtures.h"

namespace d4r::e2e {

using clip::Must;
using clip::Path;
using Json = nlohmann::json;

struct UserTest : ::testing::Test {
  UserTest();

  std::unique_ptr<Process> StartCtl(Words arguments, const Path& terminal = {}) const;
  Outcome Ctl(const Words& arguments) const { return StartCtl(arguments)->Wait(); }
  // Adds --json, and throws unless the verb succeeds.
  Json CtlJson(Words arguments) const;
  // What the verb shows on a terminal, which must be little.
  std::string CtlOnTerminal(const Words& arguments) const;

  // The arguments that upscale into `folder / out` on the CPU.
  Words Upscale(const Path& clip, const Path& out = "out") const;
  // Why there is no daemon to be had on `backend`; empty if there is.
  std::string WhyNot(const std::string& backend) const;

  // Returns once it answers.
  std::unique_ptr<Process> StartDaemon(const std::string& backend = "cpu") const;

  // Copies the sample into `folder`, and returns a description of its last `frames` frames.
  Json CopySample(int frames) const;
  Path WriteClip(const Json& description) const { return folder.Write("clip.json", description.dump()); }
  // A clip that keeps d4rctl busy until the test has done something to it.
  Path WriteLongClip() const;

  clip::ScratchFolder folder;
  Path temporary = folder / "tmp";  // where a private daemon's sockets go
  Variables variables;
};

// Exit code 1, and `cause` on the standard error.
::testing::AssertionResult FailsWith(const Outcome& outcome, const std::string& cause);

}  // namespace d4r::e2e
