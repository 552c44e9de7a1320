// d4r-service-bench: what the daemon promises under faults and load. Each verb starts a private daemon, and
// fails if a figure misses its limit.
#include <cmath>
#include <cstdlib>

#include "absl/strings/str_format.h"
#include "client/ctl/cli/json_output.h"
#include "client/ctl/game/game.h"
#include "nlohmann/json.hpp"
#include "proto/clip/errors.h"
#include "tests/bench/bench_main.h"
#include "tests/bench/service/report.h"
#include "tests/bench/service/soak.h"

namespace d4r::ctl {
namespace {

void PrintAsJson(const Report& report) {
  Json json = {{"backend", report.device.backend}, {"device", report.device.name}};
  for (const Figure& figure : report.figures) {
    Json& entry = json["figures"][figure.name] = {{"value", Rounded(figure.value, 3)}, {"met", figure.met()}};
    if (std::isfinite(figure.least)) entry["least"] = figure.least;
    if (std::isfinite(figure.most)) entry["most"] = figure.most;
  }
  PrintJson(json);
}

void PrintAsTable(const Report& report) {
  const auto number = [](double value) { return absl::StrFormat("%.10g", Rounded(value, 3)); };
  std::vector<std::vector<std::string>> rows;
  for (const Figure& figure : report.figures) {
    std::vector<std::string>& row = rows.emplace_back(std::vector{figure.name, number(figure.value)});
    if (std::isfinite(figure.least)) row.push_back("at least " + number(figure.least));
    if (std::isfinite(figure.most)) row.push_back("at most " + number(figure.most));
    if (!figure.met()) row.emplace_back("MISSED");
  }
  Print(absl::StrCat(report.device.name, " (", report.device.backend, ")\n", FormatTable(rows, "  ")));
}

template <auto measure>
absl::Status Run(const Arguments& arguments) {
  D4R_TRY_ASSIGN(const Report report, measure(arguments));
  arguments.Has("json") ? PrintAsJson(report) : PrintAsTable(report);
  std::string missed;
  for (const Figure& figure : report.figures) {
    if (!figure.met()) absl::StrAppend(&missed, " ", figure.name);
  }
  return missed.empty() ? absl::OkStatus() : absl::OutOfRangeError("missed the limit of:" + missed);
}

// Of a benchmark that plays one scene.
std::vector<Option> SceneOptions(const Option& own, const char* output_help) {
  return {own,
          {"output", "WxH", output_help},
          {"engine", "NAME", "(default: K)"},
          {"format", "NAME", "of colour and output, as in d4r.h (default: RGBA16F)"},
          kBackendOption,
          kMemoryOption};
}

std::vector<Verb> Verbs() {
  const char* const timed_output = "twice the render (default: 3840x2160 on a GPU, else 128x72)";
  const Option seconds = {"seconds", "N", "for all the timed frames (default: 10)"};
  return {{"soak",
           nullptr,
           "Checks every frame of clients that are killed, stopped and switched, as modules are swapped.",
           {{"minutes", "X", "may be a fraction (default: 20)"},
            {"seed", "N", "of sizes, pictures and events, from 1 (default: 1)"},
            {"clients", "N", "processes at a time (default: 8)"},
            {"output", "WxH", "the largest (default: 1920x1080 on a GPU, else 256x144)"},
            {"module", "DIR", "the module to swap (default: d4rctl module new, built with make)"},
            {"no-modules", nullptr, "swap none"},
            {"allow-inexact", nullptr, "take an inexact module, and go on until its wrong frames are found"},
            kBackendOption},
           Run<MeasureSoak>},
          {"kill", nullptr, "Kills and restarts the daemon under a game, and times the game's calls.",
           SceneOptions({"kills", "N", "(default: 5)"}, "twice the render (default: 3840x2160)"),
           Run<MeasureKill>},
          {"scrape", nullptr, "Times frames with and without 10 scrapes of the metrics a second.",
           SceneOptions(seconds, timed_output), Run<MeasureScrape>},
          {"views", nullptr, "Measures time and memory for 1, 10 and 64 views.",
           SceneOptions({"rounds", "N", "timed frames of each view (default: 30)"},
                        "of each view, twice the render (default: 1920x1080 on a GPU, else 128x72)"),
           Run<MeasureViews>},
          {"neighbours", nullptr, "Times a game's frames beside clients that stall or flood.",
           SceneOptions(seconds, timed_output), Run<MeasureNeighbours>}};
}

int Main(int argc, char** argv) {
  const std::string first = argc > 1 ? argv[1] : "";
  if (first == kSoakClientVerb && argc == 4) return RunSoakClient(std::stoi(argv[2]), std::stoi(argv[3]));
  setenv("D4R_NO_CONFIG", "1", 1);  // the user's d4r.ini must not shape the daemons
  std::vector<std::vector<std::string>> rows;
  for (const Verb& verb : Verbs()) {
    if (first == verb.name) return BenchMain(verb, argc - 1, argv + 1);
    rows.push_back({verb.name, verb.summary});
  }
  Print("Usage: d4r-service-bench VERB [OPTION...]\n\n" + FormatTable(rows, "  "));
  if (first == "--help" || first == "-h") return EXIT_SUCCESS;
  Note(first.empty() ? "the verb is missing" : absl::StrCat("there is no verb \"", first, "\""));
  return EXIT_FAILURE;
}

}  // namespace
}  // namespace d4r::ctl

int main(int argc, char** argv) { return d4r::ctl::Main(argc, argv); }
