// d4rctl top: rates and times, from the difference between two readings of the daemon's counters.
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <climits>
#include <cstdlib>
#include <future>
#include <map>
#include <thread>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "client/ctl/cli/console.h"
#include "client/ctl/cli/interrupt.h"
#include "client/ctl/cli/json_output.h"
#include "client/ctl/cli/screen.h"
#include "client/ctl/daemon/control.h"
#include "client/ctl/verbs/verbs.h"
#include "nlohmann/json.hpp"
#include "proto/clip/errors.h"
#include "proto/d4r.pb.h"

namespace d4r::ctl {
namespace {

using Clock = std::chrono::steady_clock;
using Rows = std::vector<std::vector<std::string>>;

constexpr double kShortestInterval = 0.1;
constexpr double kLongestInterval = 3600;

struct Reading {
  v1::GetStatusReply status;
  std::map<std::string, std::map<std::string, double>> engines;  // each one's metrics, by name
};

absl::StatusOr<Reading> Read(const std::string& socket_dir) {
  Reading reading;
  v1::GetMetricsReply metrics;
  D4R_TRY(GetStatus(socket_dir, reading.status));
  D4R_TRY(GetMetricSamples(socket_dir, metrics));
  for (const v1::MetricSample& sample : metrics.samples()) {
    for (const v1::MetricLabel& label : sample.labels()) {
      if (label.name() == "engine") reading.engines[label.value()][sample.name()] += sample.value();
    }
  }
  return reading;
}

// Null if there is nothing to divide by, or a counter has started again.
Json Ratio(double rise, double over, int decimals) {
  return rise >= 0 && over > 0 ? Json(Rounded(rise / over, decimals)) : Json();
}

double Metric(const Reading& reading, const std::string& engine, const std::string& name) {
  if (!reading.engines.contains(engine) || !reading.engines.at(engine).contains(name)) return 0;
  return reading.engines.at(engine).at(name);
}

// A view that is new has made all its frames since.
uint64_t FramesOf(const Reading& reading, uint64_t client_id, uint64_t view_id) {
  for (const v1::ClientStatus& client : reading.status.clients()) {
    for (const v1::ViewStatus& view : client.views()) {
      if (client.id() == client_id && view.id() == view_id) return view.frames();
    }
  }
  return 0;
}

Json DescribeEngine(const std::string& engine, const Reading& before, const Reading& now, double seconds) {
  const auto rise = [&](const std::string& name) {
    return Metric(now, engine, name) - Metric(before, engine, name);
  };
  const auto mean_ms = [&](const std::string& name) {
    return Ratio(1000 * rise(name + "_sum"), rise(name + "_count"), 4);
  };
  return {{"name", engine},
          {"views", static_cast<int>(Metric(now, engine, "d4r_engine_views"))},
          {"fps", Ratio(rise("d4r_frames_total"), seconds, 2)},
          {"device_ms", mean_ms("d4r_device_seconds")},
          {"round_trip_ms", mean_ms("d4r_round_trip_seconds")},
          {"pause_ms", mean_ms("d4r_pause_seconds")},
          {"busy_percent", Ratio(100 * rise("d4r_device_seconds_sum"), seconds, 2)}};
}

Json DescribeClient(const v1::ClientStatus& client, const Reading& before, double seconds) {
  Json views = Json::array();
  for (const v1::ViewStatus& view : client.views()) {
    const auto earlier = static_cast<double>(FramesOf(before, client.id(), view.id()));
    views.push_back({{"id", view.id()},
                     {"engine", view.engine()},
                     {"output", {view.output().width(), view.output().height()}},
                     {"fps", Ratio(static_cast<double>(view.frames()) - earlier, seconds, 2)},
                     {"last_device_ms", Rounded(view.last_device_ms(), 4)},
                     {"device_bytes", view.device_bytes()},
                     {"frames", view.frames()},
                     {"failed_frames", view.failed_frames()},
                     {"fallback_frames", view.fallback_frames()}});
  }
  return {{"id", client.id()}, {"name", client.name()}, {"pid", client.pid()}, {"views", views}};
}

// Rates are null unless `earlier` is a reading of the same run of the daemon.
Json Describe(const absl::StatusOr<Reading>& earlier, const Reading& now) {
  const v1::GetStatusReply& status = now.status;
  const bool same_run = earlier.ok() && earlier->status.pid() == status.pid() &&
                        earlier->status.uptime_seconds() < status.uptime_seconds();
  const Reading& before = same_run ? *earlier : now;
  const double seconds = status.uptime_seconds() - before.status.uptime_seconds();
  Json engines = Json::array();
  for (const auto& [engine, metrics] : now.engines) {
    if (metrics.contains("d4r_engine_views")) engines.push_back(DescribeEngine(engine, before, now, seconds));
  }
  Json clients = Json::array();
  for (const v1::ClientStatus& client : status.clients())
    clients.push_back(DescribeClient(client, before, seconds));
  return {{"format", 1},
          {"seconds", Rounded(seconds, 4)},
          {"backend", status.device().backend()},
          {"device", status.device().name()},
          {"memory_in_use_bytes", status.memory_in_use_bytes()},
          {"engines", engines},
          {"clients", clients}};
}

std::string Cell(const Json& value, int decimals = 0) {
  if (value.is_string()) return value;
  return value.is_null() ? "-" : absl::StrFormat("%.*f", decimals, value.get<double>());
}

// A client's name ends a line of its own, where no character of it can move a figure.
std::string ClientsToText(const Json& clients) {
  if (clients.empty()) return "No game is connected.\n";
  Rows rows = {{"View", "Engine", "Output", "Frames/s", "Last ms", "Memory", "Failed", "Fell back"}};
  for (const Json& client : clients) {
    for (const Json& view : client["views"]) {
      rows.push_back({Cell(view["id"]), Cell(view["engine"]),
                      Cell(view["output"][0]) + "x" + Cell(view["output"][1]), Cell(view["fps"], 1),
                      Cell(view["last_device_ms"], 3), FormatBytes(view["device_bytes"]),
                      Cell(view["failed_frames"]), Cell(view["fallback_frames"])});
    }
  }
  const std::vector<std::string> lines = absl::StrSplit(FormatTable(rows, "  "), '\n');
  auto line = lines.begin();
  std::string text = *line++ + "\n";
  for (const Json& client : clients) {
    absl::StrAppend(&text, "client ", Cell(client["id"]), ", process ", Cell(client["pid"]), ": ",
                    Cell(client["name"]), "\n");
    for (size_t i = 0; i < client["views"].size(); ++i) text += *line++ + "\n";
  }
  return text;
}

std::string ToText(const Json& report) {
  Rows engines = {{"Engine", "Views", "Frames/s", "Device ms", "Round trip ms", "Game's pause ms", "Busy %"}};
  for (const Json& engine : report["engines"]) {
    engines.push_back({Cell(engine["name"]), Cell(engine["views"]), Cell(engine["fps"], 1),
                       Cell(engine["device_ms"], 3), Cell(engine["round_trip_ms"], 3),
                       Cell(engine["pause_ms"], 3), Cell(engine["busy_percent"], 1)});
  }
  return absl::StrCat("d4rd on ", Cell(report["backend"]), ": ", Cell(report["device"]), ", ",
                      FormatBytes(report["memory_in_use_bytes"]), " in use\n\n", FormatTable(engines, "  "),
                      "\n", ClientsToText(report["clients"]));
}

// Outlives the daemon. It reads on another thread, so that a daemon that hangs does not hold the terminal.
void ShowLive(const std::string& socket_dir, Clock::duration interval) {
  constexpr std::chrono::milliseconds kKeyWait(100);
  constexpr std::chrono::milliseconds kAnswerWait(20);
  constexpr char kHint[] = "d4rctl top; q quits\n";
  DeferInterrupts();
  std::future<absl::StatusOr<Reading>> answer;  // waited for only after the screen is given back
  Screen screen;
  screen.Draw(kHint);
  const auto quits = [&](std::chrono::milliseconds wait) {
    return screen.AwaitQuit(wait) || !CheckInterrupt().ok();
  };
  absl::StatusOr<Reading> before;
  for (;;) {
    const Clock::time_point next = Clock::now() + interval;
    answer = std::async(std::launch::async, Read, socket_dir);
    while (answer.wait_for(kAnswerWait) != std::future_status::ready) {
      if (quits({})) return;
    }
    absl::StatusOr<Reading> now = answer.get();
    screen.Draw(kHint + (now.ok() ? ToText(Describe(before, *now)) : std::string(now.status().message())));
    before = std::move(now);
    do {
      const auto left = std::chrono::ceil<std::chrono::milliseconds>(next - Clock::now());
      if (quits(std::clamp(left, {}, kKeyWait))) return;
    } while (Clock::now() < next);
  }
}

absl::StatusOr<Clock::duration> IntervalOf(const Arguments& arguments) {
  const std::string text = arguments.Get("interval", "1");
  double seconds = 0;
  if (absl::SimpleAtod(text, &seconds) && seconds >= kShortestInterval && seconds <= kLongestInterval)
    return std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
  return clip::Invalid("--interval must be from ", kShortestInterval, " to ", kLongestInterval,
                       " seconds, not \"", text, "\"");
}

bool IsFullTerminal() {
  const char* kind = std::getenv("TERM");
  return isatty(STDOUT_FILENO) != 0 && kind != nullptr && absl::string_view(kind) != "dumb";
}

absl::Status RunTop(const Arguments& arguments) {
  D4R_TRY_ASSIGN(const Clock::duration interval, IntervalOf(arguments));
  int count = 1;
  if (arguments.Has("count")) {
    if (arguments.Has("json")) return clip::Invalid("--json prints one object, so it takes no --count");
    D4R_TRY_ASSIGN(count, arguments.GetCount("count", INT_MAX));
  }
  D4R_TRY_ASSIGN(const std::string socket_dir, DefaultSocketDir());
  if (!arguments.Has("json") && !arguments.Has("count") && IsFullTerminal()) {
    ShowLive(socket_dir, interval);
    return absl::OkStatus();
  }
  D4R_TRY_ASSIGN(Reading before, Read(socket_dir));
  for (int shown = 0; shown < count; ++shown) {
    std::this_thread::sleep_for(interval);
    D4R_TRY_ASSIGN(Reading now, Read(socket_dir));
    const Json report = Describe(before, now);
    arguments.Has("json") ? PrintJson(report) : Print((shown > 0 ? "\n" : "") + ToText(report));
    if (std::fflush(stdout) != 0) break;
    before = std::move(now);
  }
  return absl::OkStatus();
}

constexpr Paragraph kTopDetails[] = {
    {"On a terminal it fills the screen until q or Ctrl-C, and waits for a daemon that is absent or "
     "restarts. Elsewhere, or with --json or --count, it prints what happened over the next interval, and "
     "fails if there is no daemon. A mean of no frames, and a rate across a restart of the daemon, is null, "
     "shown as -."},
    {"JSON:"},
    {"format, seconds", "1; the interval, by the daemon's clock"},
    {"backend, device, memory_in_use_bytes", "as in status"},
    {"engines",
     "for each: name, views, and over the interval fps, the means device_ms, round_trip_ms and pause_ms "
     "(from the cut to the resume: what a frame costs a game under the layer), and busy_percent, its device "
     "time over the wall time. Two frames may run at once, so that can pass 100"},
    {"clients",
     "for each: id, name, pid and views. A view has id, engine, output, fps, last_device_ms, device_bytes, "
     "and since it was made frames, failed_frames and fallback_frames"}};

}  // namespace

Verb TopVerb() {
  return {"top",
          nullptr,
          "Shows frame rates and times by engine and game: live on a terminal, once elsewhere.",
          {{"interval", "SECONDS", "between two readings, from 0.1 to 3600 (default: 1)", 'd'},
           {"count", "N", "print this many reports, one after another, and end", 'n'}},
          RunTop,
          kTopDetails};
}

}  // namespace d4r::ctl
