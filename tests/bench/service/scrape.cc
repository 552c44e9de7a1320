// Frames with and without a scraper, in short turns so that a drift of the machine falls on both.
#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "client/ctl/reports/percentiles.h"
#include "proto/clip/errors.h"
#include "tests/bench/service/report.h"
#include "tests/bench/service/stage.h"

namespace d4r::ctl {
namespace {

constexpr std::chrono::milliseconds kTurn(500);
constexpr std::chrono::milliseconds kScrapePeriod(100);

// Asks as Prometheus does, which has the daemon compress the page.
absl::Status Scrape(uint16_t port) {
  const int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const absl::Cleanup close_it = [fd] { close(fd); };
  const sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  const std::string request =
      "GET /metrics HTTP/1.1\r\nHost: localhost\r\nAccept-Encoding: gzip\r\nConnection: close\r\n\r\n";
  if (connect(fd, reinterpret_cast<const sockaddr*>(&address), sizeof address) < 0 ||
      send(fd, request.data(), request.size(), MSG_NOSIGNAL) < 0) {
    return absl::ErrnoToStatus(errno, "cannot scrape the daemon");
  }
  std::string page;
  std::array<char, 16384> part;
  for (ssize_t bytes = 0; (bytes = read(fd, part.data(), part.size())) > 0;) page.append(part.data(), bytes);
  if (absl::StartsWith(page, "HTTP/1.1 200")) return absl::OkStatus();
  return absl::UnknownError("a scrape was answered with: " + page.substr(0, page.find('\r')));
}

}  // namespace

absl::StatusOr<Report> MeasureScrape(const Arguments& arguments) {
  D4R_TRY_ASSIGN(const int seconds, CountOr(arguments, "seconds", 10, 86'400));
  D4R_TRY_ASSIGN(const Stage stage, Stage::Open(arguments, {.metrics = "127.0.0.1:0"}));
  const std::string& address = stage.server.metrics_address;
  const auto port = static_cast<uint16_t>(std::stoi(address.substr(address.rfind(':') + 1)));
  D4R_TRY_ASSIGN(const Stage::Solo solo, stage.Join());
  std::vector<double> warm_up;
  D4R_TRY(TimeFrames(*solo.track, kTurn, {}, warm_up));

  std::array<std::vector<double>, 2> quiet;  // by the parity of the turn
  std::vector<double> scraped;
  int scrapes = 0;
  for (int turn = 0; turn < std::max(seconds, 2); ++turn) {
    D4R_TRY(TimeFrames(*solo.track, kTurn, {}, quiet[turn % 2]));
    Background scraper(kScrapePeriod, [port] { return Scrape(port); });
    D4R_TRY(TimeFrames(*solo.track, kTurn, {}, scraped));
    D4R_TRY_ASSIGN(const int runs, scraper.Stop());
    scrapes += runs;
  }
  const auto change = [](double from, double to) { return 100 * (to / from - 1); };
  const double noise = std::abs(change(PercentilesOf(quiet[0]).p99, PercentilesOf(quiet[1]).p99));
  quiet[0].insert(quiet[0].end(), quiet[1].begin(), quiet[1].end());
  const Percentiles without = PercentilesOf(quiet[0]);
  const Percentiles with = PercentilesOf(scraped);
  return Report{stage.server.device,
                {{"scrapes", 1.0 * scrapes},
                 {"scraped_frames", static_cast<double>(scraped.size())},
                 {"quiet_p99_ms", without.p99},
                 {"scraped_p99_ms", with.p99},
                 {"p50_change_percent", change(without.p50, with.p50)},
                 {"p99_change_percent", change(without.p99, with.p99), 5},
                 {"p99_between_quiet_halves_percent", noise}}};
}

}  // namespace d4r::ctl
