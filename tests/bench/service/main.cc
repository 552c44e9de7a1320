// d4r-service-bench: its verbs, and how their figures are printed.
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

absl::Status RunClient(const Arguments& arguments) {
  std::exit(RunSoakClient(std::stoi(arguments.operands[0]), std::stoi(arguments.operands[1])));
}

constexpr Paragraph kDetails[] = {
    {"Each verb starts a private daemon, prints each figure with its limit, and exits with 1 if one is "
     "missed. The timed verbs need an idle machine. The limits:"},
    {"soak", "no wrong or lost frame; nothing grows"},
    {"kill",
     "100 ms for a submit, and for a wait that gives no neural picture; 2 s from the restart to the submit "
     "of a frame that gets one"},
    {"scrape",
     "the round trip's p99 rises by 5% at most, over turns of 0.5 s. The difference between two halves of "
     "the quiet turns shows the noise"},
    {"views", "time and device memory for each view are at most 1.1 times one view's"},
    {"neighbours",
     "beside a client with 16 small views, the median rises 1.1 times at most if that stalls, and 2 times if "
     "it floods frames or calls"}};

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
           SceneOptions(seconds, timed_output), Run<MeasureNeighbours>},
          {kSoakClientVerb, "FD SEAT", "Is one of the clients that soak starts.", {}, RunClient}};
}

int Main(int argc, char** argv) {
  setenv("D4R_NO_CONFIG", "1", 1);  // the user's d4r.ini must not shape the daemons
  return BenchMain({.name = "d4r-service-bench",
                    .summary = "Measures what the daemon promises under faults and load.",
                    .verbs = Verbs(),
                    .details = kDetails},
                   argc, argv);
}

}  // namespace
}  // namespace d4r::ctl

int main(int argc, char** argv) { return d4r::ctl::Main(argc, argv); }
