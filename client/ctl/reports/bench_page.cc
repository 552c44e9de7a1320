#include "client/ctl/reports/bench_page.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "client/ctl/cli/console.h"
#include "proto/clip/text.h"

namespace d4r::ctl {
namespace {

using Rows = std::vector<std::vector<std::string>>;

constexpr char kHead[] = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; font: 15px system-ui, sans-serif }
body { max-width: 800px; margin: 2em auto; padding: 0 1em }
table { border-collapse: collapse; margin: 1em 0; font-variant-numeric: tabular-nums }
th, td { padding: .2em .7em; text-align: right; border-bottom: 1px solid #8884 }
th:first-child, td:first-child { text-align: left }
svg { width: 100%; font-size: 12px; fill: currentColor }
line { stroke: #8884 }
polyline { fill: none; stroke: currentColor; stroke-width: 1.5; stroke-linejoin: round; stroke-linecap: round }
.round-trip { color: #d55e00 } .device { color: #2b8cd0 } .old { color: #888 }
</style>
)";

// The plotting area, in a picture that is 800 wide.
constexpr double kLeft = 80;
constexpr double kWidth = 700;
constexpr double kTop = 10;
constexpr double kHeight = 240;

std::string Escape(absl::string_view text) {
  return absl::StrReplaceAll(
      clip::Printable(text),
      {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}, {"'", "&#39;"}});
}

// The first row is the heading.
std::string Table(const Rows& rows) {
  std::string html = "<table>\n";
  for (const auto& row : rows) {
    const char* tag = &row == &rows.front() ? "th" : "td";
    html += "<tr>";
    for (const std::string& cell : row) absl::StrAppendFormat(&html, "<%s>%s</%s>", tag, Escape(cell), tag);
    html += "</tr>\n";
  }
  return html + "</table>\n";
}

// From 0 to a round number, in at most five round steps.
struct Axis {
  explicit Axis(double largest) {
    largest = std::max(largest, 1e-3);
    const double unit = std::pow(10, std::floor(std::log10(largest / 5)));
    for (const int factor : {10, 5, 2, 1}) {
      if (5 * factor * unit >= largest) step = factor * unit;
    }
    steps = static_cast<int>(std::ceil(largest / step));
  }

  double Share(double value) const { return value / (step * steps); }

  double step = 1;
  int steps = 1;
};

std::string Label(double x, double y, const char* anchor, absl::string_view text) {
  return absl::StrFormat("<text x='%.1f' y='%.1f' text-anchor='%s'>%s</text>\n", x, y, anchor, Escape(text));
}

std::string Rule(double x1, double y1, double x2, double y2) {
  return absl::StrFormat("<line x1='%.1f' y1='%.1f' x2='%.1f' y2='%.1f'/>\n", x1, y1, x2, y2);
}

std::string Figure(const char* title, double height, const std::string& shapes) {
  return absl::StrFormat("<h2>%s</h2>\n<svg role='img' aria-label='%s' viewBox='0 0 800 %.0f'>\n%s</svg>\n",
                         title, title, height, shapes);
}

// Where frames share a column, the line goes through their least and greatest times, so no spike is lost.
std::string Curve(const char* style, const std::vector<double>& ms, const Axis& axis) {
  const size_t columns = std::min(ms.size(), static_cast<size_t>(kWidth));
  std::string points;
  for (size_t column = 0; column < columns; ++column) {
    const auto [least, most] = std::minmax_element(ms.data() + column * ms.size() / columns,
                                                   ms.data() + (column + 1) * ms.size() / columns);
    const double x = kLeft + kWidth * column / std::max<size_t>(columns - 1, 1);
    for (const double* time : {std::min(least, most), std::max(least, most)})
      absl::StrAppendFormat(&points, "%.1f,%.1f ", x, kTop + kHeight * (1 - axis.Share(*time)));
  }
  return absl::StrFormat("<polyline class='%s' points='%s'/>\n", style, points);
}

std::string PlotFrames(const std::vector<FrameTimes>& frames, bool sorted) {
  std::vector<double> round_trip(frames.size());
  std::vector<double> device(frames.size());
  std::ranges::transform(frames, round_trip.begin(), &FrameTimes::round_trip_ms);
  std::ranges::transform(frames, device.begin(), &FrameTimes::device_ms);
  if (sorted) {
    std::ranges::sort(round_trip);
    std::ranges::sort(device);
  }
  const Axis axis(std::max(std::ranges::max(round_trip), std::ranges::max(device)));
  std::string shapes;
  for (int i = 0; i <= axis.steps; ++i) {
    const double y = kTop + kHeight - kHeight * i / axis.steps;
    shapes += Rule(kLeft, y, kLeft + kWidth, y) +
              Label(kLeft - 8, y + 4, "end", absl::StrCat(i * axis.step, " ms"));
  }
  const double below = kTop + kHeight + 18;
  shapes += Label(kLeft, below, "start", sorted ? "quickest" : "frame 1") +
            Label(kLeft + kWidth, below, "end", sorted ? "slowest" : absl::StrCat("frame ", frames.size()));
  if (sorted) shapes += Label(kLeft + kWidth / 2, below, "middle", "median");
  shapes += Curve("round-trip", round_trip, axis) + Curve("device", device, axis);
  return Figure(sorted ? "Frame time, sorted" : "Frame time", below + 8, shapes) +
         "<p><b class='round-trip'>Round trip</b> and <b class='device'>device time</b>.</p>\n";
}

std::string PlotStages(const std::vector<Change>& stages, bool compared) {
  constexpr double kBar = 12;
  const double pitch = (compared ? 2 * kBar : kBar) + 6;
  const double height = pitch * stages.size();
  double longest = 0;
  for (const Change& stage : stages)
    longest = std::max({longest, stage.old_ms.value_or(0), stage.new_ms.value_or(0)});
  const Axis axis(longest * 1.1);  // leaves room for the figure
  std::string shapes;
  for (int i = 0; i <= axis.steps; ++i) {
    const double x = kLeft + kWidth * i / axis.steps;
    shapes += Rule(x, 0, x, height) + Label(x, height + 14, "end", absl::StrCat(i * axis.step, " ms"));
  }
  const auto bar = [&](const char* style, double y, std::optional<double> ms) {
    if (!ms) return;
    const double width = kWidth * axis.Share(*ms);
    absl::StrAppendFormat(&shapes, "<rect class='%s' x='%.1f' y='%.1f' width='%.1f' height='%.1f'/>\n", style,
                          kLeft, y, width, kBar);
    shapes += Label(kLeft + width + 4, y + kBar - 2, "start", absl::StrFormat("%.3f", *ms));
  };
  for (size_t i = 0; i < stages.size(); ++i) {
    shapes += Label(kLeft - 8, pitch * i + kBar - 2, "end", stages[i].name);
    bar("device", pitch * i, stages[i].new_ms);
    bar("old", pitch * i + kBar, stages[i].old_ms);
  }
  return Figure("Stages", height + 20, shapes) + "<p>Medians, from a pass of their own" +
         (compared ? ": <b class='device'>this run</b> and <b class='old'>the old one</b>" : "") + ".</p>\n";
}

std::string Describe(const Comparison& comparison) {
  std::string html = absl::StrCat("<h2>Against ", Escape(comparison.file.string()), "</h2>\n");
  for (const std::string& difference : comparison.differences)
    absl::StrAppend(&html, "<p>Warning: ", Escape(difference), ".</p>\n");
  Rows rows = {{"", "Old ms", "New ms", "Change"}};
  for (const Change& total : comparison.totals) rows.push_back(total.ToCells());
  for (const Change& stage : comparison.stages) rows.push_back(stage.ToCells());
  return html + Table(rows);
}

}  // namespace

std::string FormatBenchPage(const BenchReport& report) {
  const Setup& setup = report.setup;
  const std::string title = Escape(absl::StrCat("d4r engine ", setup.engine, ", ", setup.render.ToString(),
                                                " to ", setup.output.ToString()));
  const std::string summary =
      Escape(absl::StrFormat("%s (%s, %s); frames timed: %d, in %s memory. The view holds %s. d4r %s.",
                             setup.device.name, setup.device.backend, setup.device.target, report.frames,
                             setup.memory, FormatBytes(report.device_bytes), d4r_version()));
  std::string makers;
  for (const std::string& line : setup.makers ? setup.makers->ToLines() : std::vector<std::string>())
    absl::StrAppend(&makers, "<br>", Escape(line));
  const auto row = [](const char* name, const Percentiles& ms) -> std::vector<std::string> {
    return {name, absl::StrFormat("%.3f", ms.p50), absl::StrFormat("%.3f", ms.p99)};
  };
  std::vector<Change> stages(report.stages.size());
  std::ranges::transform(report.stages, stages.begin(), [](const StageTime& stage) {
    return Change{stage.name, std::nullopt, stage.median_ms};
  });
  const auto& comparison = report.comparison;
  return absl::StrCat(kHead, "<title>", title, "</title>\n<h1>", title, "</h1>\n<p>", summary, makers,
                      "</p>\n",
                      Table({{"", "p50 ms", "p99 ms"},
                             row("Round trip", report.round_trip_ms),
                             row("Device", report.device_ms)}),
                      PlotFrames(report.timed, /*sorted=*/false), PlotFrames(report.timed, /*sorted=*/true),
                      PlotStages(comparison ? comparison->stages : stages, comparison.has_value()),
                      comparison ? Describe(*comparison) : "", "</html>\n");
}

}  // namespace d4r::ctl
