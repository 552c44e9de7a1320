// d4r-stream-gaps: how long a game goes without neural frames.
#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <thread>

#include "d4r.h"
#include "proto/base/status.h"
#include "proto/command_line/command_line.h"

namespace {

using Clock = std::chrono::steady_clock;

volatile std::sig_atomic_t stopped = 0;

absl::Status Play(d4r_client* client, const char* engine, uint32_t width, uint32_t height) {
  constexpr uint32_t kPixelBytes = 4;
  const uint64_t plane = uint64_t{kPixelBytes} * width * height;
  const d4r_view_desc desc = {sizeof desc, 0, engine, width, height, width / 2, height / 2};
  d4r_buffer buffer = 0;
  void* memory = nullptr;
  d4r_view view = 0;
  if (d4r_client_connect(client) != D4R_OK || d4r_view_create(client, &desc, &view) != D4R_OK ||
      d4r_buffer_create(client, 3 * plane, &buffer, &memory) != D4R_OK) {
    return absl::UnavailableError(d4r_client_error(client));
  }
  std::generate_n(static_cast<uint8_t*>(memory), plane, [i = 0U]() mutable { return ++i * 37 % 251; });
  const d4r_frame frame = {.size = sizeof frame,
                           .render_width = width / 2,
                           .render_height = height / 2,
                           .color = {buffer, 0, kPixelBytes * width, D4R_FORMAT_RGBA8},
                           .depth = {buffer, plane, kPixelBytes * width, D4R_FORMAT_R32F},
                           .motion = {buffer, plane, kPixelBytes * width, D4R_FORMAT_RG16F},
                           .output = {buffer, 2 * plane, kPixelBytes * width, D4R_FORMAT_RGBA8}};
  int frames = 0;
  int lost = 0;
  Clock::time_point last_neural = Clock::now();
  Clock::duration longest = {};
  for (; stopped == 0; ++frames) {
    uint32_t number = 0;
    const bool neural = d4r_frame_submit(client, view, &frame, &number) == D4R_OK &&
                        d4r_frame_wait(client, view, number, nullptr) == D4R_OK;
    longest = std::max(longest, Clock::now() - last_neural);
    if (neural) last_neural = Clock::now();
    if (!neural) ++lost;
    std::this_thread::sleep_for(std::chrono::milliseconds(4));
  }
  std::printf("{\"frames\": %d, \"not_neural\": %d, \"longest_gap_ms\": %.1f}\n", frames, lost,
              std::chrono::duration<double, std::milli>(longest).count());
  return absl::OkStatus();
}

absl::Status Run(const d4r::Arguments& arguments) {
  D4R_TRY_ASSIGN(const int width, d4r::ParseCount("WIDTH", arguments.operands[1], d4r::kMaxSide));
  D4R_TRY_ASSIGN(const int height, d4r::ParseCount("HEIGHT", arguments.operands[2], d4r::kMaxSide));
  d4r_client* client = nullptr;
  if (d4r_client_create(nullptr, &client) != D4R_OK) return absl::InternalError("cannot make a client");
  for (const int signal : {SIGTERM, SIGINT}) std::signal(signal, [](int) { stopped = 1; });
  absl::Status status = Play(client, arguments.operands[0].c_str(), width, height);
  d4r_client_destroy(client);
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  const d4r::Verb verb = {"",
                          "ENGINE WIDTH HEIGHT",
                          "Plays frames of that output size on the running daemon until SIGTERM or Ctrl-C. "
                          "Prints how many were not neural, and the longest time between two that were.",
                          {},
                          Run};
  return d4r::RunCommandLine({.name = "d4r-stream-gaps", .verbs = {verb}}, argc, argv);
}
