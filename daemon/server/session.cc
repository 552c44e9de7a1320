#include "daemon/server/session.h"

#include <sys/syscall.h>

#include "absl/strings/str_cat.h"
#include "daemon/loop/headroom.h"
#include "daemon/loop/log.h"
#include "proto/base/status.h"

namespace d4r {
namespace {

// Then other clients have their turn.
constexpr int kPacketsPerTurn = 16;
// More than a socket holds.
constexpr int kPacketsToCatchUp = 1024;

uint64_t OutputPixels(const ViewDesc& desc) {
  return static_cast<uint64_t>(desc.output.width) * desc.output.height;
}

absl::Status OverQuota(uint64_t limit, const char* what) {
  return absl::ResourceExhaustedError(
      absl::StrCat("a client may have ", limit, " ", what, "; release one first"));
}

}  // namespace

Session::Session(const Context& context, uint64_t id, UniqueFd socket, int pid, std::function<void()> on_end)
    : context_(context),
      id_(id),
      pid_(pid),
      on_end_(std::move(on_end)),
      socket_(std::move(socket)),
      readable_(Handle::OnReadable(context.loop, socket_.get(), [this] { Receive(kPacketsPerTurn); })),
      process_(static_cast<int>(syscall(SYS_pidfd_open, pid, 0))) {
  // A forked child that holds the socket open must not keep a dead client's memory.
  if (process_.valid()) process_ended_ = Handle::OnReadable(context.loop, process_.get(), [this] { End(); });
  tenant_->on_answer = [this] {
    const d4r_packet packet = {.type = D4R_PACKET_ANSWER};
    d4r_packet_send(socket_.get(), &packet, -1);
  };
}

Session::~Session() {
  tenant_->on_answer = nullptr;
  CloseViews();
  while (!buffers_.empty()) ReleaseBuffer(buffers_.begin()->first);
  if (!greeted_) return;
  context_.metrics.AddClient(*series_, -1);
  Log("client ", id_, " has left");
}

uint64_t Session::buffer_bytes() const {
  uint64_t bytes = 0;
  for (const auto& [id, buffer] : buffers_) bytes += buffer->size();
  return bytes;
}

void Session::set_display(const Display& display) {
  display_ = display;
  for (const auto& [id, view] : views_) view->set_display(display);
}

void Session::Greet(std::string name) {
  name_ = std::move(name);
  if (std::exchange(greeted_, true)) return;
  series_ = context_.metrics.OfGame(name_);
  context_.metrics.AddClient(*series_, 1);
  Log("client ", id_, " is process ", pid_, ": ", name_);
}

void Session::AnnounceMove() {
  const d4r_packet packet = {.type = D4R_PACKET_MOVING};
  d4r_packet_send(socket_.get(), &packet, -1);
}

void Session::CatchUp() { Receive(kPacketsToCatchUp); }

void Session::Receive(int max_packets) {
  for (int i = 0; i < max_packets && !ended_; ++i) {
    d4r_packet packet;
    int descriptor = -1;
    const int received = d4r_packet_receive(socket_.get(), &packet, &descriptor);
    if (received == 0) return;
    if (received < 0) return End();
    if (const absl::Status status = Dispatch(packet, UniqueFd(descriptor)); !status.ok()) {
      Log("dropping client ", id_, ": ", status.message());
      context_.metrics.CountError(ErrorKind::kProtocol);
      return End();
    }
  }
}

absl::Status Session::Dispatch(const d4r_packet& packet, UniqueFd descriptor) {
  switch (packet.type) {
    case D4R_PACKET_FRAME:
      // A view that is gone has no ring to answer in.
      if (const auto found = views_.find(packet.id); found != views_.end()) {
        D4R_TRY(found->second->Accept(packet.value, buffers_));
        context_.scheduler.Pump();
      }
      break;
    case D4R_PACKET_DESCRIPTOR:
      descriptor_id_ = packet.id;
      descriptor_ = std::move(descriptor);
      break;
    case D4R_PACKET_RELEASE_BUFFER:
      ReleaseBuffer(packet.id);
      break;
    case D4R_PACKET_RELEASE_VIEW:
      ReleaseView(packet.id);
      break;
    default:
      break;
  }
  return absl::OkStatus();
}

absl::Status Session::CheckShare(uint64_t more, uint64_t budget) const {
  const uint64_t share = budget / 4 * 3;  // the rest is room for other games
  uint64_t held = 0;
  for (const auto& [id, buffer] : buffers_) held += buffer->held_bytes();
  for (const auto& [id, view] : views_) held += view->engine().view->device_bytes();
  return held + more <= share ? absl::OkStatus()
                              : OverQuota(share >> 20, "MiB of d4rd's memory for its views and buffers");
}

absl::StatusOr<UniqueFd> Session::BeginAdding(uint64_t id) {
  if (!greeted_) return absl::InvalidArgumentError("Hello must come first");
  if (adding_) return absl::AbortedError("a client adds one buffer or view at a time");
  if (id == 0 || buffers_.contains(id) || views_.contains(id)) {
    return absl::InvalidArgumentError(absl::StrCat("id ", id, " is zero or in use"));
  }
  if (!descriptor_.valid() || descriptor_id_ != id) {
    D4R_TRY(CheckSpareDescriptors());  // the kernel drops one that finds no place
    return absl::InvalidArgumentError(absl::StrCat("no descriptor has come for id ", id));
  }
  return std::move(descriptor_);
}

absl::StatusOr<UniqueFd> Session::BeginBuffer(uint64_t id, uint64_t bytes) {
  D4R_TRY_ASSIGN(UniqueFd descriptor, BeginAdding(id));
  const Limits& limits = context_.limits;
  if (bytes == 0 || bytes > D4R_MAX_BUFFER_BYTES) {
    return absl::InvalidArgumentError(
        absl::StrCat("a buffer holds 1 to ", D4R_MAX_BUFFER_BYTES, " bytes, not ", bytes));
  }
  if (buffers_.size() >= limits.buffers) return OverQuota(limits.buffers, "buffers");
  if (buffer_bytes() + bytes > limits.buffer_bytes) {
    return OverQuota(limits.buffer_bytes, "bytes in all its buffers");
  }
  adding_ = true;
  return descriptor;
}

absl::StatusOr<UniqueFd> Session::BeginView(uint64_t id, const ViewDesc& desc) {
  D4R_TRY_ASSIGN(UniqueFd descriptor, BeginAdding(id));
  D4R_TRY(Validate(desc));
  const Limits& limits = context_.limits;
  if (views_.size() >= limits.views) return OverQuota(limits.views, "views");
  uint64_t pixels = OutputPixels(desc);
  for (const auto& [other_id, view] : views_) pixels += OutputPixels(view->desc());
  if (pixels > limits.output_pixels) return OverQuota(limits.output_pixels, "output pixels in all its views");
  adding_ = true;
  return descriptor;
}

void Session::FinishBuffer(uint64_t id, std::shared_ptr<const ClientBuffer> buffer) {
  adding_ = false;
  if (!buffer) return;
  context_.metrics.AddBuffer(*series_, buffer->size(), 1);
  buffers_.emplace(id, std::move(buffer));
}

void Session::FinishView(uint64_t id, std::shared_ptr<View> view) {
  adding_ = false;
  if (!view) return;
  view->set_display(display_);
  CountView(*view, 1);
  context_.scheduler.Add(tenant_, view);
  views_.emplace(id, std::move(view));
}

void Session::SwitchView(uint64_t id, std::unique_ptr<ViewEngine> next, View::Adopt adopt) {
  View& view = *views_.at(id);
  Log("view ", id, " of client ", id_, " switches to engine ", std::string(next->choice.info.name));
  context_.metrics.CountSwitch(next->choice.index);
  CountView(view, -1);
  view.Switch(std::move(next), adopt);
  CountView(view, 1);
}

void Session::CountView(const View& view, int change) {
  context_.metrics.AddView(view.engine().choice.index, *series_, view.engine().view->device_bytes(), change);
}

void Session::ReleaseBuffer(uint64_t id) {
  const auto node = buffers_.extract(id);
  if (!node) return;
  context_.metrics.AddBuffer(*series_, node.mapped()->size(), -1);
}

void Session::ReleaseView(uint64_t id) {
  wishes_.erase(id);
  const auto node = views_.extract(id);
  if (!node) return;
  CountView(*node.mapped(), -1);
  context_.scheduler.Close(*node.mapped());
}

void Session::CloseViews() {
  while (!views_.empty()) ReleaseView(views_.begin()->first);
}

void Session::End() {
  const std::shared_ptr<Session> self = shared_from_this();
  ended_ = true;
  on_end_();
}

}  // namespace d4r
