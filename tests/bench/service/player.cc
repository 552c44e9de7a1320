#include "tests/bench/service/player.h"

#include <algorithm>
#include <atomic>

#include "proto/clip/errors.h"

namespace d4r::ctl {
namespace {

constexpr uint32_t kTimeoutMs = 60'000;  // only ends the wait for a daemon that hangs
constexpr std::chrono::milliseconds kWatchdogPeriod(20);

}  // namespace

absl::StatusOr<std::unique_ptr<Player>> Player::Connect(const Server& server, bool gpu_memory) {
  auto player = std::make_unique<Player>();
  player->device_ = server.device;
  if (gpu_memory) {
    D4R_TRY_ASSIGN(player->context_, player->OpenStream());
  }
  const d4r_client_desc desc = {.size = sizeof desc,
                                .frame_timeout_ms = kTimeoutMs,
                                .socket_dir = server.socket_dir.c_str(),
                                .control_timeout_ms = kTimeoutMs};
  d4r_client* client = nullptr;
  if (d4r_client_create(&desc, &client) != D4R_OK) return absl::InternalError("cannot create a client");
  player->client_.reset(client);
  D4R_TRY(player->Check(d4r_client_connect(client)));
  if (!gpu_memory) return player;
  player->watchdog_ = std::jthread([client](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(kWatchdogPeriod)) d4r_client_watchdog(client);
  });
  return player;
}

absl::StatusOr<std::unique_ptr<Gpu>> Player::OpenStream() const {
  if (!device_.is_gpu) return clip::Invalid("GPU memory needs a daemon on a GPU");
  return device_.backend == "cuda" ? OpenCudaGpu(device_.pci_address) : OpenHipGpu(device_.pci_address);
}

absl::Status Player::Check(d4r_status status) const {
  return status == D4R_OK ? absl::OkStatus() : absl::UnknownError(d4r_client_error(client()));
}

absl::StatusOr<std::unique_ptr<Track>> Track::Create(Player& player, const Footage& footage, bool by_words) {
  std::unique_ptr<Track> track(new Track(player, footage, by_words));
  const size_t bytes = footage.output_offset() + footage.output_bytes();
  if (player.gpu_memory()) {
    D4R_TRY(track->ShareGpuMemory(bytes));
  } else {
    void* memory = nullptr;
    D4R_TRY(player.Check(d4r_buffer_create(player.client(), bytes, &track->buffer_, &memory)));
    track->host_ = static_cast<uint8_t*>(memory);
    std::fill_n(track->host_, bytes, 0);  // a game that shows its output has those pages mapped
  }
  D4R_TRY(track->WriteInputs());
  if (track->gpu_) D4R_TRY(track->gpu_->Synchronize());
  return track;
}

Track::~Track() {
  gpu_.reset();  // it has the view's words registered
  if (view_ != 0) d4r_view_release(player_.client(), view_);
  if (buffer_ != 0) d4r_buffer_release(player_.client(), buffer_);
}

absl::Status Track::ShareGpuMemory(size_t bytes) {
  D4R_TRY_ASSIGN(gpu_, player_.OpenStream());
  D4R_TRY_ASSIGN(const SharedGpuMemory memory, gpu_->AllocateShared(bytes));
  gpu_buffer_ = memory.address;
  staging_ = std::make_unique_for_overwrite<uint8_t[]>(bytes);
  host_ = staging_.get();
  const d4r_import_desc desc = {sizeof desc, D4R_MEMORY_GPU, memory.bytes, memory.descriptor};
  return player_.Check(d4r_buffer_import(player_.client(), &desc, &buffer_));
}

absl::Status Track::OpenView(const std::string& engine) {
  const d4r_view_desc desc = footage_.DescribeView(engine.c_str());
  D4R_TRY(player_.Check(d4r_view_create(player_.client(), &desc, &view_)));
  D4R_TRY(player_.Check(d4r_view_get_words(player_.client(), view_, &words_)));
  if (gpu_ && by_words_) {
    D4R_TRY_ASSIGN(gpu_words_, gpu_->MapWords(words_.page, words_.page_bytes));
  }
  return absl::OkStatus();
}

absl::Status Track::WriteInputs() {
  if (std::exchange(written_, frame_) == frame_) return absl::OkStatus();
  const std::span<const uint8_t> inputs = footage_.inputs(frame_);
  if (gpu_) return gpu_->Upload(gpu_buffer_, inputs.data(), inputs.size());
  std::ranges::copy(inputs, host_);
  return absl::OkStatus();
}

absl::Status Track::Submit() {
  frame_ = static_cast<int>(number_ % footage_.frames());
  d4r_frame frame = footage_.DescribeFrame(frame_, buffer_);
  if (by_words_) {
    frame.flags = D4R_FRAME_ORDER_BY_WORDS;
  } else {
    D4R_TRY(WriteInputs());
    if (gpu_) D4R_TRY(gpu_->Synchronize());
  }
  return player_.Check(d4r_frame_submit(player_.client(), view_, &frame, &number_));
}

absl::Status Track::Draw() {
  if (!by_words_) return absl::OkStatus();
  D4R_TRY(WriteInputs());
  if (!gpu_) {
    std::atomic_ref(static_cast<uint32_t*>(words_.page)[words_.ready_offset / sizeof number_]) = number_;
    return absl::OkStatus();
  }
  D4R_TRY(gpu_->WriteWord(gpu_words_ + words_.ready_offset, number_));
  return gpu_->WaitWord(gpu_words_ + words_.done_offset, number_);
}

absl::Status Track::Wait(bool read) {
  const auto await_answer = [this] {
    return player_.Check(d4r_frame_wait(player_.client(), view_, number_, &result_));
  };
  if (!gpu_) return await_answer();
  // With words, nothing but the stream's own wait comes before the read.
  if (!by_words_) D4R_TRY(await_answer());
  const size_t offset = footage_.output_offset();
  if (read) D4R_TRY(gpu_->Download(host_ + offset, gpu_buffer_ + offset, footage_.output_bytes()));
  D4R_TRY(gpu_->Synchronize());
  return await_answer();
}

absl::Status Track::Play(bool read) {
  D4R_TRY(Submit());
  D4R_TRY(Draw());
  return Wait(read);
}

absl::Status Track::DropBuffer() {
  return player_.Check(d4r_buffer_release(player_.client(), std::exchange(buffer_, 0)));
}

}  // namespace d4r::ctl
