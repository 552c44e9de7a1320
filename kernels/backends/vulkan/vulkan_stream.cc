#include "kernels/backends/vulkan/vulkan_stream.h"

#include <algorithm>
#include <array>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "kernels/backends/host/host_stream.h"
#include "kernels/backends/vulkan/batch.h"
#include "kernels/ops/op.h"
#include "proto/base/status.h"

namespace d4r::vulkan {
namespace {

constexpr size_t kWord = sizeof(uint32_t);

class VulkanEvent final : public Event {
 public:
  VulkanEvent(Context& gpu, VkQueryPool query) : gpu_(gpu), query_(query) {}
  ~VulkanEvent() override { gpu_.DestroyQueryPool(gpu_.device(), query_, nullptr); }

  absl::StatusOr<float> MillisecondsSince(const Event& start) const override {
    D4R_TRY_ASSIGN(const uint64_t from, static_cast<const VulkanEvent&>(start).Ticks());
    D4R_TRY_ASSIGN(const uint64_t to, Ticks());
    const uint64_t ticks = (to - from) & (UINT64_MAX >> (64 - gpu_.survey().timestamp_bits));
    return static_cast<float>(ticks) * gpu_.survey().properties.limits.timestampPeriod * 1e-6F;
  }

  void RecordIn(Batch& batch) {
    batch.Stamp(query_);
    recorded_ = true;
  }

 private:
  absl::StatusOr<uint64_t> Ticks() const {
    uint64_t ticks = 0;
    const VkResult result = recorded_ ? gpu_.GetQueryPoolResults(gpu_.device(), query_, 0, 1, sizeof ticks,
                                                                 &ticks, sizeof ticks, VK_QUERY_RESULT_64_BIT)
                                      : VK_NOT_READY;
    if (result == VK_NOT_READY) return absl::FailedPreconditionError("the event has not been reached");
    D4R_TRY(gpu_.Check(result, "read an event's time"));
    return ticks;
  }

  Context& gpu_;
  VkQueryPool query_;
  bool recorded_ = false;
};

// Those that may be a client's; the rest of the array is 0.
std::array<DeviceAddress, 6> ImagesOf(const Op& op) {
  return std::visit(
      [](const auto& kind) {
        std::array<DeviceAddress, 6> images = {};
        if constexpr (requires { kind.color.pitch; }) images[0] = kind.color.address;
        if constexpr (requires { kind.depth.pitch; }) images[1] = kind.depth.address;
        if constexpr (requires { kind.motion.pitch; }) images[2] = kind.motion.address;
        if constexpr (requires { kind.output.pitch; }) images[3] = kind.output.address;
        if constexpr (requires { kind.mask.pitch; }) images[4] = kind.mask.address;
        if constexpr (requires { kind.exposure_image.pitch; }) images[5] = kind.exposure_image.address;
        return images;
      },
      op.kind);
}

Place After(Place place, size_t bytes) {
  place.offset += bytes;
  return place;
}

class VulkanStream final : public Stream {
 public:
  VulkanStream(Context& gpu, Memory& memory, Pipelines& pipelines)
      : gpu_(gpu),
        memory_(memory),
        pipelines_(pipelines),
        host_(MakeHostStream({.has_failed = [&gpu] { return gpu.lost(); }})) {}

  ~VulkanStream() override {
    if (!Synchronize().ok()) gpu_.Drain();
  }

  absl::Status Prepare() {
    D4R_TRY_ASSIGN(arguments_, memory_.Allocate(2 * kLargestArguments));
    D4R_TRY_ASSIGN(arguments_place_, Find(arguments_->address(), arguments_->size()));
    D4R_TRY_ASSIGN(auto batch, Batch::Create(gpu_));
    batches_.push_back(std::move(batch));
    return absl::OkStatus();
  }

  absl::Status Run(const Op& op) override {
    D4R_TRY_ASSIGN(const Dispatch dispatch, DispatchOf(op));
    if (dispatch.groups_x == 0 || dispatch.groups_y == 0) return absl::OkStatus();
    D4R_TRY_ASSIGN(VkPipeline pipeline, pipelines_.Get(dispatch.pipeline));
    D4R_TRY(Open());
    for (const DeviceAddress image : ImagesOf(op)) {
      if (const std::optional<Place> place = memory_.Find(image, 1)) open_->Use(*place);
    }
    const size_t slot = Store(dispatch.arguments);
    open_->Dispatch(pipeline, pipelines_.layout(), arguments_->address() + slot, dispatch.groups_x,
                    dispatch.groups_y);
    return absl::OkStatus();
  }

  absl::Status Zero(DeviceAddress to, size_t bytes) override {
    if (bytes == 0) return absl::OkStatus();
    D4R_TRY_ASSIGN(const Place target, Find(to, bytes));
    if (target.original != 0) return OnHost([&] { return host_->Zero(target.original, bytes); });
    D4R_TRY(Open());
    const size_t head = std::min(bytes, -target.offset % kWord);
    const size_t tail = (bytes - head) % kWord;
    if (bytes > head + tail) open_->Zero(After(target, head), bytes - head - tail);
    ZeroWithinWord(target, head);
    ZeroWithinWord(After(target, bytes - tail), tail);
    return absl::OkStatus();
  }

  absl::Status CopyRows(DeviceAddress to, size_t to_pitch, DeviceAddress from, size_t from_pitch,
                        size_t row_bytes, size_t rows) override {
    if (row_bytes == 0 || rows == 0) return absl::OkStatus();
    D4R_TRY_ASSIGN(const Place target, Find(to, (rows - 1) * to_pitch + row_bytes));
    D4R_TRY_ASSIGN(const Place source, Find(from, (rows - 1) * from_pitch + row_bytes));
    // This overtakes the open batch, so that a frame's images share one. Whatever changes a mapping ends a
    // batch.
    if (source.original != 0)
      D4R_TRY(host_->CopyRows(source.visible, from_pitch, source.original, from_pitch, row_bytes, rows));
    D4R_TRY(Open());
    open_->CopyRows(target, to_pitch, source, from_pitch, row_bytes, rows);
    if (target.original == 0) return absl::OkStatus();
    return OnHost([&] {
      return host_->CopyRows(target.original, to_pitch, target.visible, to_pitch, row_bytes, rows);
    });
  }

  absl::Status Record(Event& event) override {
    D4R_TRY(Open());
    static_cast<VulkanEvent&>(event).RecordIn(*open_);
    return absl::OkStatus();
  }

  absl::Status WaitWord(DeviceAddress word, uint32_t value) override {
    D4R_TRY_ASSIGN(const DeviceAddress on_host, FindWord(word));
    return OnHost([&] { return host_->WaitWord(on_host, value); });
  }

  absl::Status WriteWord(DeviceAddress word, uint32_t value) override {
    D4R_TRY_ASSIGN(const DeviceAddress on_host, FindWord(word));
    return OnHost([&] { return host_->WriteWord(on_host, value); });
  }

  absl::Status Notify(void (*function)(void*), void* argument) override {
    return OnHost([&] { return host_->Notify(function, argument); });
  }

  absl::StatusOr<bool> Idle() override {
    D4R_TRY(Flush());
    D4R_TRY_ASSIGN(const bool idle, host_->Idle());
    D4R_TRY(gpu_.health());
    return idle;
  }

  absl::Status Synchronize() override {
    absl::Status status = Flush();
    status.Update(host_->Synchronize());
    status.Update(gpu_.health());
    return status;
  }

 private:
  // A view has one frame on the device at a time, so its stream never needs more than the first batch.
  absl::Status Open() {
    D4R_TRY(gpu_.health());
    if (open_ != nullptr) return absl::OkStatus();
    auto batch = std::ranges::find_if(batches_, &Batch::free);
    if (batch == batches_.end()) {
      D4R_TRY_ASSIGN(auto made, Batch::Create(gpu_));
      batch = batches_.insert(batch, std::move(made));
    }
    D4R_TRY((*batch)->Begin());
    open_ = batch->get();
    return absl::OkStatus();
  }

  absl::Status Flush() {
    Batch* batch = std::exchange(open_, nullptr);
    D4R_TRY(gpu_.health());
    if (batch == nullptr) return absl::OkStatus();
    D4R_TRY(batch->End());
    // With nothing before it, it need not wait for the thread to wake.
    if (host_->Idle().value_or(false)) batch->Submit();
    return host_->Notify([](void* ended) { static_cast<Batch*>(ended)->Finish(); }, batch);
  }

  template <typename Step>
  absl::Status OnHost(Step enqueue) {
    D4R_TRY(Flush());
    return enqueue();
  }

  // Returns where in `arguments_`. Two places take turns, since the command before may still be reading its
  // own.
  size_t Store(std::span<const std::byte> bytes) {
    slot_ = kLargestArguments - slot_;
    open_->Store(After(arguments_place_, slot_), bytes);
    return slot_;
  }

  void ZeroWithinWord(const Place& to, size_t bytes) {
    if (bytes == 0) return;
    const size_t slot = Store(std::array<std::byte, kWord>());
    open_->CopyRows(to, bytes, After(arguments_place_, slot), bytes, bytes, 1);
  }

  absl::StatusOr<Place> Find(DeviceAddress address, size_t bytes) const {
    if (const std::optional<Place> place = memory_.Find(address, bytes)) return *place;
    return absl::InvalidArgumentError("the memory is in no buffer of this device");
  }

  absl::StatusOr<DeviceAddress> FindWord(DeviceAddress word) const {
    D4R_TRY_ASSIGN(const Place place, Find(word, kWord));
    if (place.visible == 0) return absl::InvalidArgumentError("the word is outside host memory");
    return place.original != 0 ? place.original : place.visible;
  }

  Context& gpu_;
  Memory& memory_;
  Pipelines& pipelines_;
  std::unique_ptr<Buffer> arguments_;
  Place arguments_place_;
  size_t slot_ = 0;
  std::vector<std::unique_ptr<Batch>> batches_;
  Batch* open_ = nullptr;
  const std::unique_ptr<Stream> host_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Stream>> MakeStream(Context& gpu, Memory& memory, Pipelines& pipelines) try {
  auto stream = std::make_unique<VulkanStream>(gpu, memory, pipelines);
  D4R_TRY(stream->Prepare());
  return stream;
} catch (const std::system_error& error) {
  return absl::ResourceExhaustedError(absl::StrCat("cannot start a thread: ", error.what()));
}

absl::StatusOr<std::unique_ptr<Event>> MakeEvent(Context& gpu) {
  const VkQueryPoolCreateInfo info = {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                      .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                      .queryCount = 1};
  VkQueryPool query = VK_NULL_HANDLE;
  D4R_TRY(gpu.Check(gpu.CreateQueryPool(gpu.device(), &info, nullptr, &query), "create an event"));
  return std::make_unique<VulkanEvent>(gpu, query);
}

}  // namespace d4r::vulkan
