// A small game for tests, on libd4r: a client, and scenes that each have a view and a buffer of images.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>

#include "d4r.h"
#include "proto/frame.h"
#include "tests/support/daemon_process.h"

namespace d4r {

class TestClient {
 public:
  // Timeouts that `desc` leaves at zero become long, so that a busy machine fails no test.
  explicit TestClient(const DaemonProcess& daemon, d4r_client_desc desc = {});
  TestClient(const TestClient&) = delete;
  TestClient& operator=(const TestClient&) = delete;
  ~TestClient() { d4r_client_destroy(client_); }

  d4r_client* get() const { return client_; }
  std::string error() const { return d4r_client_error(client_); }

 private:
  d4r_client* client_ = nullptr;
};

// A memfd of zeros, which the caller closes.
int MakeMemfd(size_t bytes, bool sealed = true);

struct SceneImages {
  static constexpr int kWidth = 16;
  static constexpr int kHeight = 9;
  using Pixel = std::array<float, 4>;

  Pixel color[kHeight][kWidth];
  float depth[kHeight][kWidth];
  std::array<float, 2> motion[kHeight][kWidth];
  Pixel output[2 * kHeight][2 * kWidth];

  // Gives every input pixel its own values, which also depend on `seed`, and clears the output.
  void Draw(int seed);
  // Whether the output is what the engine Nearest makes of the inputs.
  bool ShowsInputs() const;
  // As that engine counts them.
  int frames_in_history() const { return static_cast<int>(output[0][0][3]); }

  static d4r_view_desc ViewDesc(const char* engine = nullptr);
  static d4r_frame FrameIn(d4r_buffer buffer);
  static d4r_ring_request RequestIn(d4r_buffer buffer);
};

// Fails the test if anything cannot be made. The client frees it all.
class Scene {
 public:
  explicit Scene(const TestClient& client, const char* engine = nullptr);

  uint32_t Submit(uint32_t flags = 0);
  d4r_status Wait(uint32_t number) { return d4r_frame_wait(client_, view, number, &result); }
  d4r_status Poll(uint32_t number) { return d4r_frame_poll(client_, view, number, &result); }
  // Draws a new picture, submits it and waits.
  d4r_status Run(uint32_t flags = 0);
  // The same, until a frame is neural.
  bool RunUntilNeural();

  // Moves `images` and `frame` to memory that the fake GPU imports, and so uses in place.
  d4r_status MoveToGpuMemory();
  // Gives `frame` the four required guides: the colour image stands for three, the depth for roughness.
  void AddGuides();

  // For the engine Latched.
  bool AwaitAtLatch() const;
  void OpenLatch() const;

  // The part of the game's GPU.
  void SetReady(uint32_t number) const;
  uint32_t done() const { return Load(words_.done_offset); }
  uint32_t written() const { return Load(words_.written_offset); }

  d4r_buffer buffer = 0;
  d4r_view view = 0;
  SceneImages* images = nullptr;
  d4r_frame frame = {};
  d4r_frame_result result = {.size = sizeof result};

 private:
  uint32_t* Word(uint32_t offset) const;
  uint32_t Load(uint32_t offset) const;

  d4r_client* client_;
  d4r_view_words words_ = {.size = sizeof words_};
  std::shared_ptr<void> gpu_memory_;
  int seed_ = 0;
};

}  // namespace d4r
