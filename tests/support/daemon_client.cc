#include "tests/support/daemon_client.h"
#include "tests/support/patience.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/mman.h>

#include <atomic>
#include <bit>

namespace d4r {

TestClient::TestClient(const DaemonProcess& daemon, d4r_client_desc desc) {
  desc.size = sizeof desc;
  desc.socket_dir = daemon.socket_dir().c_str();
  if (desc.frame_timeout_ms == 0) desc.frame_timeout_ms = 30000 * kPatience;
  if (desc.control_timeout_ms == 0) desc.control_timeout_ms = 30000 * kPatience;
  EXPECT_EQ(d4r_client_create(&desc, &client_), D4R_OK);
}

int MakeMemfd(size_t bytes, bool sealed) {
  const int fd = memfd_create("d4r-test", MFD_CLOEXEC | MFD_ALLOW_SEALING);
  EXPECT_EQ(ftruncate(fd, static_cast<off_t>(bytes)), 0);
  EXPECT_EQ(fcntl(fd, F_ADD_SEALS, sealed ? F_SEAL_SHRINK : 0), 0);
  return fd;
}

void SceneImages::Draw(int seed) {
  for (int y = 0; y < kHeight; ++y) {
    for (int x = 0; x < kWidth; ++x) {
      const auto value = static_cast<float>(1 + seed + x + y * kWidth);
      color[y][x] = {value, 0, 0, 1};
      depth[y][x] = 1 / value;
      motion[y][x] = {-value, 0};
    }
  }
  for (auto& row : output) std::ranges::fill(row, Pixel{});
}

bool SceneImages::ShowsInputs() const {
  for (int y = 0; y < 2 * kHeight; ++y) {
    for (int x = 0; x < 2 * kWidth; ++x) {
      const Pixel expected = {color[y / 2][x / 2][0], depth[y / 2][x / 2], motion[y / 2][x / 2][0],
                              output[0][0][3]};
      if (output[y][x] != expected) return false;
    }
  }
  return true;
}

d4r_view_desc SceneImages::ViewDesc(const char* engine) {
  return {sizeof(d4r_view_desc), 0, engine, 2 * kWidth, 2 * kHeight, kWidth, kHeight};
}

d4r_frame SceneImages::FrameIn(d4r_buffer buffer) {
  return {.size = sizeof(d4r_frame),
          .render_width = kWidth,
          .render_height = kHeight,
          .color = {buffer, offsetof(SceneImages, color), sizeof color[0], D4R_FORMAT_RGBA32F},
          .depth = {buffer, offsetof(SceneImages, depth), sizeof depth[0], D4R_FORMAT_R32F},
          .motion = {buffer, offsetof(SceneImages, motion), sizeof motion[0], D4R_FORMAT_RG32F},
          .output = {buffer, offsetof(SceneImages, output), sizeof output[0], D4R_FORMAT_RGBA32F}};
}

d4r_ring_request SceneImages::RequestIn(d4r_buffer buffer) {
  const d4r_frame frame = FrameIn(buffer);
  d4r_ring_request request = {.render_width = frame.render_width, .render_height = frame.render_height};
  request.images[D4R_RING_COLOR] = std::bit_cast<d4r_ring_image>(frame.color);
  request.images[D4R_RING_DEPTH] = std::bit_cast<d4r_ring_image>(frame.depth);
  request.images[D4R_RING_MOTION] = std::bit_cast<d4r_ring_image>(frame.motion);
  request.images[D4R_RING_OUTPUT] = std::bit_cast<d4r_ring_image>(frame.output);
  return request;
}

Scene::Scene(const TestClient& client, const char* engine) : client_(client.get()) {
  void* memory = nullptr;
  EXPECT_EQ(d4r_buffer_create(client_, sizeof(SceneImages), &buffer, &memory), D4R_OK) << client.error();
  images = static_cast<SceneImages*>(memory);
  images->Draw(seed_);
  const d4r_view_desc desc = SceneImages::ViewDesc(engine);
  EXPECT_EQ(d4r_view_create(client_, &desc, &view), D4R_OK) << client.error();
  EXPECT_EQ(d4r_view_get_words(client_, view, &words_), D4R_OK);
  frame = SceneImages::FrameIn(buffer);
}

uint32_t Scene::Submit(uint32_t flags) {
  frame.flags = flags;
  uint32_t number = 0;
  EXPECT_EQ(d4r_frame_submit(client_, view, &frame, &number), D4R_OK) << d4r_client_error(client_);
  return number;
}

d4r_status Scene::Run(uint32_t flags) {
  images->Draw(++seed_);
  return Wait(Submit(flags));
}

bool Scene::RunUntilNeural() {
  return Eventually([this] { return Run() == D4R_OK; });
}

d4r_status Scene::MoveToGpuMemory() {
  const int fd = MakeMemfd(sizeof(SceneImages));
  const d4r_import_desc desc = {sizeof desc, D4R_MEMORY_GPU, sizeof(SceneImages), fd};
  const d4r_status status = d4r_buffer_import(client_, &desc, &buffer);
  if (status == D4R_OK) {
    gpu_memory_.reset(mmap(nullptr, sizeof(SceneImages), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0),
                      [](void* memory) { munmap(memory, sizeof(SceneImages)); });
    images = static_cast<SceneImages*>(gpu_memory_.get());
    frame = SceneImages::FrameIn(buffer);
  }
  close(fd);
  return status;
}

void Scene::AddGuides() {
  frame.diffuse_albedo = frame.specular_albedo = frame.normals = frame.color;
  frame.roughness = frame.depth;
}

bool Scene::AwaitAtLatch() const {
  return Eventually([this] { return std::atomic_ref(images->color[0][0][1]) == 1; });
}

void Scene::OpenLatch() const { std::atomic_ref(images->color[0][0][2]).store(1); }

void Scene::SetReady(uint32_t number) const { std::atomic_ref(*Word(words_.ready_offset)).store(number); }

uint32_t* Scene::Word(uint32_t offset) const {
  return reinterpret_cast<uint32_t*>(static_cast<char*>(words_.page) + offset);
}

uint32_t Scene::Load(uint32_t offset) const { return std::atomic_ref(*Word(offset)); }

}  // namespace d4r
