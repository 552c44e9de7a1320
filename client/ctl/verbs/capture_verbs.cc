// d4rctl capture and warm.
#include <climits>
#include <filesystem>
#include <future>
#include <thread>

#include "absl/strings/escaping.h"
#include "client/ctl/cli/console.h"
#include "client/ctl/cli/interrupt.h"
#include "client/ctl/cli/json_output.h"
#include "client/ctl/daemon/control.h"
#include "client/ctl/game/game.h"
#include "client/ctl/verbs/profiler.h"
#include "client/ctl/verbs/spool.h"
#include "client/ctl/verbs/verbs.h"
#include "nlohmann/json.hpp"
#include "proto/clip/errors.h"
#include "proto/d4r.pb.h"

namespace d4r::ctl {
namespace {

namespace fs = std::filesystem;

constexpr int kDefaultClipFrames = 24;
constexpr int kMaxFrames = 10'000;
constexpr int kMaxPatienceSeconds = 3600;

absl::StatusOr<int> CountOr(const Arguments& arguments, const char* option, int most, int otherwise) {
  return arguments.Has(option) ? arguments.GetCount(option, most) : otherwise;
}

absl::StatusOr<v1::CaptureRequest> MakeCaptureRequest(const Arguments& arguments) {
  v1::CaptureRequest request;
  request.set_launches(arguments.Has("launches") || arguments.Has("layer"));
  request.set_filter(arguments.Get("layer"));
  D4R_TRY_ASSIGN(const int frames,
                 CountOr(arguments, "frames", kMaxFrames, request.launches() ? 1 : kDefaultClipFrames));
  D4R_TRY_ASSIGN(const int client, CountOr(arguments, "client", INT_MAX, 0));
  D4R_TRY_ASSIGN(const int view, CountOr(arguments, "view", INT_MAX, 0));
  D4R_TRY_ASSIGN(const int patience, CountOr(arguments, "wait", kMaxPatienceSeconds, 0));
  request.set_frames(frames);
  request.set_client(client);
  request.set_view(view);
  request.set_patience_seconds(patience);
  return request;
}

// After an interrupt the call is left open. It ends with this process, and the daemon's capture with it.
absl::StatusOr<v1::CaptureReply> CaptureUntilInterrupted(const std::string& socket_dir,
                                                         const v1::CaptureRequest& request) {
  std::packaged_task call([socket_dir, request]() -> absl::StatusOr<v1::CaptureReply> {
    v1::CaptureReply reply;
    D4R_TRY(Capture(socket_dir, request, reply));
    return reply;
  });
  auto result = call.get_future();
  std::thread caller(std::move(call));
  while (CheckInterrupt().ok()) {
    if (result.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready) continue;
    caller.join();
    return result.get();
  }
  caller.detach();
  return CheckInterrupt();
}

// The folder was empty before the capture.
void RemoveCapturedFiles(const fs::path& folder) {
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); entry != fs::directory_iterator();
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (name.ends_with(".spool") || name.starts_with("replay-") || name == "frames")
      fs::remove_all(*entry, error);
  }
}

// Leaves the whole capture in the request's folder, or nothing.
absl::StatusOr<v1::CaptureReply> CaptureWhole(const std::string& socket_dir,
                                              const v1::CaptureRequest& request) {
  DeferInterrupts();
  absl::StatusOr<v1::CaptureReply> reply = CaptureUntilInterrupted(socket_dir, request);
  absl::Status status = CheckInterrupt();
  if (status.ok() && reply.ok() && !request.launches())
    status = WriteClipFromSpool(request.folder(), static_cast<int>(reply->frames()));
  if (status.ok()) return reply;  // if the daemon has failed, it has cleaned up
  RemoveCapturedFiles(request.folder());
  return status;
}

absl::Status RunCapture(const Arguments& arguments) {
  D4R_TRY_ASSIGN(v1::CaptureRequest request, MakeCaptureRequest(arguments));
  D4R_TRY_ASSIGN(const std::string socket_dir, DefaultSocketDir());
  const fs::path folder = arguments.Get("output");
  D4R_TRY(CheckUnused(folder));
  std::error_code error;
  const bool made = !fs::exists(folder, error);
  D4R_TRY(MakeFolder(folder, Readers::kOwner));
  request.set_folder(fs::canonical(folder, error).string());
  if (error) return clip::Invalid(folder.string(), ": cannot be the output folder: ", error.message());

  const absl::StatusOr<v1::CaptureReply> captured = CaptureWhole(socket_dir, request);
  if (!captured.ok() && made) fs::remove(folder, error);  // if it is empty
  D4R_TRY(captured.status());
  const v1::CaptureReply& reply = *captured;
  const std::string path = request.launches() ? folder : folder / "clip.json";
  if (!reply.cut_short().empty()) Note("warning: the capture ended early: " + reply.cut_short());
  if (arguments.Has("json")) {
    PrintJson({{"path", path},
               {"client", reply.client()},
               {"view", reply.view()},
               {"engine", reply.engine()},
               {"weights", ctl::ToJson(WeightsName::Of(reply.weights()))},
               {"modules", std::vector<std::string>(reply.modules().begin(), reply.modules().end())},
               {"frames", reply.frames()},
               {"launches", reply.launches()},
               {"cut_short", reply.cut_short()}});
  } else {
    Print(absl::StrCat(
        "Captured ",
        request.launches()
            ? absl::StrCat(reply.launches(), reply.launches() == 1 ? " launch in " : " launches in ")
            : "",
        reply.frames(), reply.frames() == 1 ? " frame" : " frames", " of engine ", reply.engine(), ": ", path,
        "\n"));
    if (reply.has_weights()) Print("Weights " + WeightsName::Of(reply.weights()).ToString() + "\n");
    for (const std::string& id : reply.modules()) Print("Module " + id + "\n");
  }
  return absl::OkStatus();
}

absl::Status ReadSize(const Arguments& arguments, const char* option, v1::Size& size) {
  D4R_TRY_ASSIGN(const clip::Size given, arguments.GetSize(option));
  size.set_width(given.width);
  size.set_height(given.height);
  return absl::OkStatus();
}

absl::StatusOr<v1::WarmRequest> MakeWarmRequest(const Arguments& arguments) {
  v1::WarmRequest request;
  for (const char* option : {"render", "engine", "alpha", "no-tune", "backend"}) {
    if (arguments.Has(option) && !arguments.Has("output"))
      return clip::Invalid("--", option, " needs --output");
  }
  if (arguments.Has("output")) D4R_TRY(ReadSize(arguments, "output", *request.mutable_output()));
  if (arguments.Has("render")) D4R_TRY(ReadSize(arguments, "render", *request.mutable_max_render()));
  request.set_engine(absl::CHexEscape(arguments.Get("engine")));  // a protobuf string must be UTF-8
  request.set_alpha(arguments.Has("alpha"));
  request.set_clear(arguments.Has("clear"));
  return request;
}

void PrintPlans(const v1::WarmReply& reply, bool is_private, bool tuned, bool json) {
  Json plans = Json::array();
  std::vector<std::vector<std::string>> rows = {
      {"Engine", "Output", "Render up to", "Memory", "State", "Views served"}};
  const auto text = [](const v1::Size& size) { return absl::StrCat(size.width(), "x", size.height()); };
  for (const v1::Plan& plan : reply.plans()) {
    plans.push_back({{"engine", plan.engine()},
                     {"output", {plan.output().width(), plan.output().height()}},
                     {"max_render", {plan.max_render().width(), plan.max_render().height()}},
                     {"alpha", plan.alpha()},
                     {"device_bytes", plan.device_bytes()},
                     {"ready", plan.ready()},
                     {"hits", plan.hits()}});
    rows.push_back({plan.engine(), text(plan.output()) + (plan.alpha() ? " with alpha" : ""),
                    text(plan.max_render()), FormatBytes(plan.device_bytes()),
                    plan.ready() ? "ready" : "in use", absl::StrCat(plan.hits())});
  }
  if (json)
    return PrintJson({{"private_daemon", is_private},
                      {"self_test", reply.self_test()},
                      {"tuned", tuned},
                      {"plans", plans}});
  Print(absl::StrCat("Self-test: ", reply.self_test(), ".\n",
                     tuned ? "Engine E is tuned for this size.\n" : "",
                     plans.empty() ? "No plan is kept.\n" : FormatTable(rows)));
}

absl::Status RunWarm(const Arguments& arguments) {
  D4R_TRY_ASSIGN(const v1::WarmRequest request, MakeWarmRequest(arguments));
  v1::WarmReply reply;
  if (!request.has_output()) {
    D4R_TRY_ASSIGN(const std::string socket_dir, DefaultSocketDir());
    D4R_TRY(Warm(socket_dir, request, reply));
    PrintPlans(reply, /*is_private=*/false, /*tuned=*/false, arguments.Has("json"));
    return absl::OkStatus();
  }
  D4R_TRY_ASSIGN(Daemon daemon, Daemon::FindOrStart(arguments.Get("backend", "auto")));
  // First, since a plan's view takes its tiles as it is made.
  bool tuned = false;
  if (daemon.device().is_gpu && daemon.device().backend != "vulkan" && !arguments.Has("no-tune")) {
    const absl::Status status = TuneEngines(daemon.device(), arguments.Get("output"));
    tuned = status.ok();
    if (!tuned) Note(absl::StrCat("warning: engine E is not fully tuned: ", status.message()));
  }
  D4R_TRY(daemon.Explain(Warm(daemon.socket_dir(), request, reply)));
  if (daemon.is_private()) {
    Note("only the caches on disk were filled; plans need a running d4rd");
    reply.clear_plans();
  }
  PrintPlans(reply, daemon.is_private(), tuned, arguments.Has("json"));
  return absl::OkStatus();
}

constexpr Paragraph kCaptureDetails[] = {
    {"The game runs on and its pictures do not change. The daemon, which must be able to reach the folder, "
     "copies the frames to host memory and writes the files afterwards. Only you may read them. A recorded "
     "frame is late by the time of its copies, which device_ms includes."},
    {"One capture runs at a time, in at most 8 GiB or half of the machine's memory. A larger one is refused "
     "with the number of frames that fit. A frame that needs more room than the first, as after a camera "
     "cut, starts the recording again."},
    {"If the view closes, stalls or is switched to another engine, or its launches to other modules, the "
     "frames so far are written, with a warning. Ctrl-C or a failure leaves no file."},
    {"A clip holds colour, depth, motion and the reactive mask without loss, each frame's encoding, "
     "sharpness and output size, and the guides if the view runs RR. It has no alpha, split screen or label, "
     "and no history from before its first frame. Motion at the output's size is sampled as the engine "
     "samples it, and an exposure image becomes exposure."},
    {"The JSON has path, client, view, engine, frames, launches and cut_short, the text of that warning. For "
     "launches, weights and modules name what made their results."}};

constexpr Paragraph kWarmDetails[] = {
    {"A ready view serves one of a game's at a time, if that has its engine and output size and a render no "
     "larger, and is made again afterwards. On a GPU, warm also runs one frame, so that no game pays for the "
     "driver's first launch."},
    {"The daemon keeps 4, until --clear or its end, and drops the one used longest ago. Each holds a view's "
     "memory, so all are dropped if a game's view cannot otherwise be allocated. With no daemon running, "
     "warm starts a private one, which fills only the cache on disk."},
    {"Tune while no game runs, since a game disturbs the times."},
    {"The JSON has private_daemon, self_test, tuned and plans, the views that are kept."}};

}  // namespace

Verb CaptureVerb() {
  return {"capture",
          nullptr,
          "Records a running game's next frames as a clip, or their launches as replay dumps.",
          {{"output", "DIR", "a new or empty folder", 'o', /*required=*/true},
           {"launches", nullptr, "record launches instead of a clip"},
           {"layer", "NAME",
            "record only launches of this layer, or of kernels with this in their name; implies --launches"},
           {"frames", "N", "how many, up to 10,000 (default: 24 for a clip, 1 for launches)"},
           {"client", "ID", "whose view, if there are several; d4rctl status gives the IDs"},
           {"view", "ID", "which of them"},
           {"wait", "SECONDS", "the longest wait for a frame (default: 10)"}},
          RunCapture,
          kCaptureDetails};
}

Verb WarmVerb() {
  return {"warm",
          nullptr,
          "Fills the caches, so that a game's first frame is quick. Without options, lists the plans.",
          {{"output", "WxH", "keep a view ready for this output size"},
           {"render", "WxH", "for renders up to this size (default: two thirds of the output)"},
           kEngineOption,
           {"alpha", nullptr, "for a game that upscales alpha"},
           {"no-tune", nullptr, "do not look for engine E's fastest kernels on this GPU"},
           {"clear", nullptr, "first free every plan"},
           kBackendOption},
          RunWarm,
          kWarmDetails};
}

}  // namespace d4r::ctl
