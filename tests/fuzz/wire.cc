// What a client and the daemon send each other.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "d4r.h"
#include "daemon/server/session.h"
#include "kernels/backends/cpu/cpu_device.h"
#include "kernels/backends/open_device.h"
#include "proto/base/status.h"
#include "proto/d4r.nanopb.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/support/fake_engine.h"

extern "C" {
#include "client/lib/rpc.h"
}

namespace d4r::fuzz {
namespace {

constexpr ViewDesc kView = {.output = {13, 9}, .max_render = {7, 5}, .alpha = true};
constexpr uint64_t kBufferId = 1;
constexpr uint64_t kViewId = 2;
constexpr uint32_t kPitch = 16 * 16;
constexpr uint32_t kImageBytes = kPitch * 9;
constexpr size_t kBufferBytes = 2 * kImageBytes;  // one image for all the inputs, and the output

Device& Cpu() {
  static const std::unique_ptr<Device> device = MakeCpuDevice(1);
  return *device;
}

UniqueFd Memfd(size_t bytes) {
  UniqueFd fd(memfd_create("d4r-fuzz", MFD_ALLOW_SEALING));
  Require(ftruncate(fd.get(), bytes) == 0 && fcntl(fd.get(), F_ADD_SEALS, F_SEAL_SHRINK) == 0,
          "a memfd can be made");
  return fd;
}

std::pair<UniqueFd, UniqueFd> SocketPair(int type) {
  int ends[2];
  Require(socketpair(AF_UNIX, type | SOCK_NONBLOCK, 0, ends) == 0, "sockets can be made");
  return {UniqueFd(ends[0]), UniqueFd(ends[1])};
}

std::shared_ptr<const ClientBuffer> MakeBuffer() {
  const UniqueFd fd = Memfd(kBufferBytes);
  const std::vector<float> grey(kImageBytes / sizeof(float), 0.5F);
  Require(write(fd.get(), grey.data(), kImageBytes) == kImageBytes, "a memfd can be written");
  return Must(ClientBuffer::FromMemfd(Cpu(), fd.get(), kBufferBytes));
}

d4r_ring_request Request(uint32_t number) {
  d4r_ring_request request = {.frame = number,
                              .render_width = 7,
                              .render_height = 5,
                              .motion_scale = {1, 1},
                              .pre_exposure = 1,
                              .exposure_scale = 1};
  for (int i = 0; i < 16; i += 5) request.world_to_view[i] = request.view_to_clip[i] = 1;
  for (d4r_ring_image& image : request.images) image = {kBufferId, 0, kPitch, D4R_FORMAT_RGBA32F};
  for (const int role :
       {D4R_RING_DEPTH, D4R_RING_EXPOSURE, D4R_RING_ROUGHNESS, D4R_RING_SPECULAR_HIT_DISTANCE}) {
    request.images[role].format = D4R_FORMAT_R32F;
  }
  request.images[D4R_RING_MOTION].format = D4R_FORMAT_RG32F;
  request.images[D4R_RING_SPECULAR_MOTION] = {};
  request.images[D4R_RING_OUTPUT].offset = kImageBytes;
  return request;
}

absl::StatusOr<FrameJob> Job(std::string_view input, const ViewDesc& view) {
  static const BufferTable buffers = {{kBufferId, MakeBuffer()}};
  FrameJob job = MakeFrameJob(1, Take<d4r_ring_request>(input), view, buffers);
  D4R_TRY(job.error);
  for (const auto& [buffer, region] : job.images) {
    const auto end =
        static_cast<long double>(region.pitch) * (region.rows - 1) + region.start + region.row_bytes;
    Require(!buffer || end <= kBufferBytes, "an image lies inside its buffer");
  }
  return job;
}

Inputs RingSeeds() { return {'\0' + BytesOf(Request(1)), '\1' + BytesOf(Request(1))}; }

absl::Status ReadRing(std::string_view input) {
  ViewDesc view = kView;
  view.motion_at_output_size = Take<uint8_t>(input) % 2 != 0;
  D4R_TRY_ASSIGN(const FrameJob job, Job(input, view));
  return ValidateGuides(job.frame);
}

const Fuzzer ring("ring", RingSeeds, ReadRing);

// The same request, through a real engine. An input begins with the engine's number.
Inputs FrameSeeds() {
  Inputs seeds;
  while (seeds.size() < ListEngines().size())
    seeds.push_back(static_cast<char>(seeds.size()) + BytesOf(Request(1)));
  return seeds;
}

absl::Status RunFrame(std::string_view input) {
  Device& device = Cpu();
  static std::vector<std::unique_ptr<Engine>> engines(ListEngines().size());
  const size_t index = Take<uint8_t>(input) % engines.size();
  if (!engines[index]) {
    engines[index] = Must(LoadEngine(ListEngines()[index].name, device, DefaultDataDir() / "weights"));
  }
  D4R_TRY_ASSIGN(const FrameJob job, Job(input, kView));
  const auto view = Must(engines[index]->CreateView(kView));
  const auto stream = Must(device.CreateStream());
  D4R_TRY(view->Enqueue(*stream, job.frame));
  return view->Enqueue(*stream, job.frame);  // with a history
}

const Fuzzer frame("frame", FrameSeeds, RunFrame);

// The daemon's parts behind a session.
class Rig {
 public:
  // Sends the packets to a session that has a buffer and a view. Each follows a byte with its length, whose
  // top bit adds a descriptor.
  absl::Status Play(std::string_view input) {
    auto [ours, theirs] = SocketPair(SOCK_SEQPACKET);
    auto session = std::make_shared<Session>(Session::Context{*loop_, *scheduler_, metrics_, limits_}, 1,
                                             std::move(theirs), getpid(), [] {});
    session->Greet("fuzzer");
    session->FinishBuffer(kBufferId, MakeBuffer());
    session->FinishView(kViewId, MakeView(*session));
    while (!input.empty() && !session->ended()) {
      const auto header = Take<uint8_t>(input);
      const std::string_view packet = input.substr(0, header % 128);
      if (header < 128) {
        send(ours.get(), packet.data(), packet.size(), 0);
        input.remove_prefix(packet.size());
      } else {
        const auto whole = Take<d4r_packet>(input);
        d4r_packet_send(ours.get(), &whole, STDERR_FILENO);
      }
      session->CatchUp();
    }
    const bool dropped = session->ended();
    session.reset();
    do {
      loop_->Post([this] { loop_->Stop(); });
      loop_->Run();
    } while (!scheduler_->empty());
    Require(Must(device_->MemoryInUse()) == 0, "a session leaves no memory");
    return dropped ? absl::InvalidArgumentError("the client was dropped") : absl::OkStatus();
  }

 private:
  std::shared_ptr<View> MakeView(const Session& session) {
    const UniqueFd fd = Memfd(sizeof(d4r_ring));
    const auto ring = std::make_unique<d4r_ring>();
    for (uint32_t number = 1; number <= D4R_RING_SLOTS; ++number) {
      d4r_ring_request& request = ring->slots[number % D4R_RING_SLOTS].request = Request(number);
      request.flags = number % 4 == 0 ? D4R_RING_ORDER_BY_WORDS : 0;
    }
    Require(write(fd.get(), ring.get(), sizeof *ring) == sizeof *ring, "a memfd can be written");
    const EngineChoice engine = {*engines_[0].engine, engines_[0].info, 0};
    return Must(View::Create({*device_, engine, metrics_, kView, modules_, session.series()},
                             Must(ViewParts::Create(*device_, engine, kView)), fd.get()));
  }

  const std::unique_ptr<Device> device_ = MakeCpuDevice(1);
  const std::vector<LoadedEngine> engines_ = MakeFakeEngines(*device_);
  const Limits limits_;
  const std::unique_ptr<Loop> loop_ = Must(Loop::Create());
  Metrics metrics_{*device_, "", Inputs{"Nearest"}};
  Worker worker_{*loop_};
  Reaper reaper_{worker_};
  ModuleStack modules_{Scratch() / "modules", metrics_};
  const std::unique_ptr<Scheduler> scheduler_ = Must(Scheduler::Create(
      *loop_, reaper_,
      {.ready_timeout = std::chrono::seconds(1),
       .on_device_lost = [](const absl::Status& status) { Require(false, status.ToString()); },
       .on_empty = [] {}}));
};

Inputs PacketSeeds() {
  const auto packet = [](uint32_t type, uint64_t id, uint32_t value = 0) {
    return (type == D4R_PACKET_DESCRIPTOR ? '\xa0' : '\x20') + BytesOf(d4r_packet{type, value, id});
  };
  std::string frames;
  for (uint32_t number = 1; number <= 5; ++number) frames += packet(D4R_PACKET_FRAME, kViewId, number);
  return {frames + packet(D4R_PACKET_DESCRIPTOR, 3) + packet(D4R_PACKET_RELEASE_BUFFER, kBufferId) +
          packet(D4R_PACKET_FRAME, kViewId, 6) + packet(D4R_PACKET_RELEASE_VIEW, kViewId)};
}

size_t CountDescriptors() { return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {}); }

absl::Status SendPackets(std::string_view input) {
  static Rig rig;
  const size_t before = CountDescriptors();
  absl::Status verdict = rig.Play(input);
  Require(CountDescriptors() == before, "a session leaves no descriptor");
  return verdict;
}

const Fuzzer packets("packets", PacketSeeds, SendPackets);

// The daemon's side of an AddView call in HTTP/2: settings, headers, the message and trailers.
Inputs ReplySeeds() {
  const auto part = [](char type, char flags, char stream, const std::string& payload) {
    return std::string{0, 0, static_cast<char>(payload.size()), type, flags, 0, 0, 0, stream} + payload;
  };
  const auto field = [](const std::string& name, const std::string& value) {
    return std::string{0, static_cast<char>(name.size())} + name + static_cast<char>(value.size()) + value;
  };
  const std::string message = {0, 0, 0, 0, 3, 0x0a, 1, 'K'};
  return {part(4, 0, 0, "") + part(1, 4, 1, field(":status", "200")) + part(0, 0, 1, message) +
          part(1, 5, 1, field("grpc-status", "0") + field("grpc-message", "100%25 fine"))};
}

absl::Status ReadReply(std::string_view input) {
  auto [daemons, clients] = SocketPair(SOCK_STREAM);
  const auto rpc = std::make_unique<d4r_rpc>();
  const d4r_v1_AddViewRequest request = {};
  Require(d4r_rpc_open(rpc.get(), dup(clients.get())) &&
              d4r_rpc_start(rpc.get(), "/d4r.v1.Control/AddView", d4r_v1_AddViewRequest_fields, &request),
          "a call can be made");
  send(daemons.get(), input.data(), input.size(), 0);
  shutdown(daemons.get(), SHUT_WR);
  d4r_v1_AddViewReply reply = {};
  d4r_error error;
  d4r_status status = D4R_PENDING;
  while (status == D4R_PENDING)
    status = d4r_rpc_finish(rpc.get(), d4r_v1_AddViewReply_fields, &reply, &error);
  d4r_rpc_close(rpc.get());
  return status == D4R_OK ? absl::OkStatus() : absl::UnknownError(std::string("refused: ") + error.message);
}

const Fuzzer reply("reply", ReplySeeds, ReadReply);

}  // namespace
}  // namespace d4r::fuzz
