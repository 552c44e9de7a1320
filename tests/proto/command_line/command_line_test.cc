#include "proto/command_line/command_line.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <optional>
#include <random>

#include "absl/strings/str_split.h"

namespace d4r {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::Pair;
using ::testing::StartsWith;
using Words = std::vector<std::string>;

struct Outcome {
  int status = 0;
  std::optional<Arguments> arguments;  // if a verb ran
  std::string out;
  std::string error;
  bool json = false;
};

Outcome Start(Words words) {
  static constexpr Paragraph kDetails[] = {{"Fields:"}, {"bytes", "how many were copied"}};
  Outcome outcome;
  const auto run = [&](const Arguments& arguments) {
    outcome.arguments = arguments;
    return arguments.Has("fail") ? absl::InternalError("as asked") : absl::OkStatus();
  };
  const std::vector<Option> options = {{"output", "DIR", "where to", 'o'},
                                       {"memory", "host|gpu", "which"},
                                       {.name = "gpu", .value = "ADDRESS", .help = "", .may_be_empty = true},
                                       {"fail", nullptr, "do so"}};
  const Program program = {
      .name = "tool",
      .verbs =
          {{"file copy", "FROM [MORE...]", "Copies.", options, run, kDetails},
           {"wait", "[SECONDS]", "Waits.", {{"for", "NAME", "", 0, true, "all"}, {"all", nullptr, ""}}, run},
           {"run", "COMMAND...", "Runs.", options, run, {}, /*takes_command=*/true}},
      .common = {{"json", nullptr, ""}},
      .release = "1.2",
      .usage_status = 2,
      .report = [&](const std::string& message, bool json) {
        outcome.error = message;
        outcome.json = json;
      }};
  words.insert(words.begin(), "tool");
  std::vector<char*> argv;
  for (std::string& word : words) argv.push_back(word.data());
  testing::internal::CaptureStdout();
  outcome.status = RunCommandLine(program, static_cast<int>(argv.size()), argv.data());
  outcome.out = testing::internal::GetCapturedStdout();
  return outcome;
}

Outcome Type(const std::string& line) { return Start(absl::StrSplit(line, ' ', absl::SkipEmpty())); }

TEST(CommandLineTest, EverySpellingGivesTheSameArguments) {
  for (const char* line :
       {"file copy a -1 -o out --memory gpu --json", "--json file copy -oout a --memory=GPU -1",
        "file copy --json --output=x --memory gpu --output out --gpu= -- a -1"}) {
    const Arguments arguments = Type(line).arguments.value();
    EXPECT_THAT(arguments.options,
                ElementsAre(Pair("json", ""), Pair("memory", "gpu"), Pair("output", "out")))
        << line;
    EXPECT_THAT(arguments.operands, ElementsAre("a", "-1")) << line;
  }
}

TEST(CommandLineTest, RepeatsAreKeptInOrder) {
  EXPECT_THAT(Type("file copy a -o x --fail -o y").arguments.value().in_order,
              ElementsAre(Pair("output", "x"), Pair("fail", ""), Pair("output", "y")));
}

// Each piece means something to one release of CLI11 or another.
TEST(CommandLineTest, ValuesOperandsAndCommandsArriveAsTyped) {
  const Words pieces = {"[",  "]", "[[",  "]]", "aa", ",",    "=", "-",   "--",     "++",       "%%", "{}",
                        "\"", "'", "\\n", " ",  "\n", "\xff", ".", "run", "--help", "--output", "-o", "true"};
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (int round = 0; round < 400; ++round) {
    std::string text;
    for (size_t left = 1 + random() % 3; left > 0; --left) text += pieces[random() % pieces.size()];
    SCOPED_TRACE(text);
    ASSERT_EQ(Start({"file", "copy", "-o", text, "a"}).arguments.value().Get("output"), text);
    ASSERT_EQ(Start({"file", "copy", "--output=" + text, "a"}).arguments.value().Get("output"), text);
    ASSERT_THAT(Start({"file", "copy", "--", text, text}).arguments.value().operands,
                ElementsAre(text, text));
    ASSERT_THAT(Start({"run", "game", text, "", text}).arguments.value().operands,
                ElementsAre("game", text, "", text));
    if (text[0] != '-') {
      ASSERT_THAT(Start({"file", "copy", text}).arguments.value().operands, ElementsAre(text));
    }
  }
}

TEST(CommandLineTest, AMistakeIsNamedAndNothingRuns) {
  const std::pair<const char*, const char*> cases[] = {
      {"", "a verb is missing\n\nUsage: tool VERB"},
      {"file move", "unknown verb \"file\""},
      {"--fast wait", "unknown option --fast; see tool --help"},
      {"file copy a --fast", "unknown option --fast; see tool file copy --help"},
      {"run -x game", "unknown option -x"},
      {"file copy a --out=b", "unknown option --out=b"},
      {"file copy", "FROM is missing"},
      {"wait --all 1 2", "unexpected argument \"2\""},
      {"wait", "--for NAME is missing"},
      {"file copy a -o", "-o needs a value"},
      {"file copy --output= a b", "--output needs a value"},
      {"file copy a --fail=no", "--fail takes no value"},
      {"file copy a --memory disk", "--memory must be one of host|gpu, not \"disk\""},
      {"wait --all 1 \x1b[2J", "\"\\x1b[2J\""},
      {"wait --x\x1b[2J", "--x\\x1b[2J"}};
  for (const auto& [line, cause] : cases) {
    const Outcome outcome = Type(line);
    EXPECT_EQ(outcome.status, 2) << line;
    EXPECT_THAT(outcome.error, HasSubstr(cause));
    EXPECT_FALSE(outcome.arguments || outcome.json) << line;
  }
  EXPECT_TRUE(Type("wait --fast --json").json);
}

TEST(CommandLineTest, AVerbThatFailsGivesOne) {
  const Outcome outcome = Type("--json file copy a --fail");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.error, "as asked");
  EXPECT_TRUE(outcome.json);
}

TEST(CommandLineTest, HelpNeedsNoOperandAndRunsNothing) {
  for (const char* line : {"file copy --help", "file copy a -h", "help file copy"}) {
    const Outcome outcome = Type(line);
    EXPECT_FALSE(outcome.status != 0 || outcome.arguments) << line;
    EXPECT_THAT(outcome.out, AllOf(StartsWith("Usage: tool file copy FROM [MORE...] [OPTION...]\n"),
                                   HasSubstr("-o, --output DIR"), HasSubstr("how many were copied\n"),
                                   Not(HasSubstr("--version"))));
  }
  for (const char* line : {"--help", "help", "file --help"})
    EXPECT_THAT(Type(line).out, AllOf(HasSubstr("  file copy  "), HasSubstr("--version"))) << line;
  EXPECT_EQ(Type("--version").out, "tool 1.2\n");
}

}  // namespace
}  // namespace d4r
