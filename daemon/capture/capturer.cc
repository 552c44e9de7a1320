#include "daemon/capture/capturer.h"

#include <algorithm>
#include <atomic>
#include <optional>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_join.h"
#include "daemon/capture/spool_shot.h"
#include "daemon/loop/log.h"
#include "daemon/view/shared_device.h"
#include "engines/tools/capture/recorder.h"

namespace d4r {
namespace {

namespace fs = std::filesystem;
using capture::Room;
using Rooms = std::vector<Room>;

constexpr std::chrono::milliseconds kWatchInterval(100);
constexpr size_t kSlackBytes = 64 << 10;
constexpr size_t kMaxShownFilter = 64;

uint64_t MemoryLimit() { return std::min(kMaxCaptureBytes, HostMemoryBudget()); }

double Area(Extent size) { return static_cast<double>(size.width) * size.height; }

absl::Status Check(const Capturer::Order& order) {
  if (order.frames < 1 || order.frames > kMaxCapturedFrames) {
    return absl::InvalidArgumentError(absl::StrCat("a capture has 1 to ", kMaxCapturedFrames, " frames"));
  }
  return order.folder.is_absolute() ? absl::OkStatus()
                                    : absl::InvalidArgumentError("the folder's path is not absolute");
}

absl::Status CheckFolder(const fs::path& folder) {
  std::error_code error;
  if (fs::is_directory(folder, error) && fs::is_empty(folder, error)) return absl::OkStatus();
  return capture::BadFile(folder,
                          error ? "d4rd cannot reach it: " + error.message() : "is not an empty folder");
}

}  // namespace

class Capturer::Job final : public FrameTap {
 public:
  Job(Capturer& owner, Order order, Done done)
      : owner_(owner),
        order_(std::move(order)),
        done_(std::move(done)),
        filter_(order_.filter.empty() ? nullptr : capture::Matching(order_.filter)) {}

  void Begin(std::unique_ptr<Timer> timer) {
    timer_ = std::move(timer);
    order_.view->set_tap(this);
    Await(Step::kMeasuring);
  }

  absl::Status Enqueue(const ViewEngine& engine, Stream& stream, const Frame& frame,
                       std::span<const std::unique_ptr<Event>> stage_ends) override {
    if (step_ != Step::kMeasuring && step_ != Step::kRecording)
      return engine.view->Enqueue(stream, frame, stage_ends);
    Shot& shot = running_.emplace(
        Shot{std::string(engine.choice.info.name), frame.render, OutputSizeOf(order_.view->desc(), frame)});
    Room& room = CurrentRoom();
    room.Rewind();
    if (order_.launches) {
      shot.weights = engine.weights;
      if (step_ == Step::kMeasuring) layers_ = absl::StrJoin(engine.view->stage_names(), ", ");
      return shot.launches.emplace(shot.engine, static_cast<int>(shots_.size()))
          .Enqueue(*engine.view, stream, frame, filter_, room, stage_ends);
    }
    D4R_TRY(shot.inputs.emplace(order_.view->desc(), frame, engine.choice.info.needs_guides)
                .Enqueue(stream, room));
    return engine.view->Enqueue(stream, frame, stage_ends);
  }

  void EndFrame(bool neural) override {
    std::optional<Shot> shot = std::exchange(running_, std::nullopt);
    if (!shot || !neural) return;
    if (shot->launches) {
      for (const auto& ran : order_.view->running_modules()) shot->modules.push_back(ran->info().id);
    }
    const Room& room = CurrentRoom();
    if (step_ == Step::kMeasuring) return Measure(*std::move(shot), room.asked());
    if (shot->engine != measured_->engine) {
      cut_short_ = "the view was switched to engine " + shot->engine;
    } else if (!shots_.empty() &&
               (shot->weights != shots_[0].weights || shot->modules != shots_[0].modules)) {
      cut_short_ = "a module was loaded or rolled back";
    } else if (room.sufficed()) {
      shots_.push_back(*std::move(shot));
    } else if (shots_.empty() || order_.frames <= MemoryLimit() / RoomFor(*shot, room.asked())) {
      return Measure(*std::move(shot), room.asked());  // as after a cut, whose frame reads no history
    } else {
      cut_short_ = "the frames grew beyond the limit of memory";
    }
    Await(cut_short_.empty() && shots_.size() < order_.frames ? Step::kRecording : Step::kRecorded);
  }

  // Takes the next step, if it is due. May destroy this object.
  void Advance() {
    if (step_ == Step::kMeasured) return Allocate();
    if (step_ == Step::kRecorded) return Write();
    if (step_ == Step::kBusy) return;
    if (running_) return timer_->Start(kWatchInterval);
    if (!order_.is_open()) {
      cut_short_ = "the view was closed";
    } else if (Clock::now() - since_ > order_.patience) {
      cut_short_ = absl::StrCat("no frame came for ", order_.patience / std::chrono::seconds(1), " s");
    }
    cut_short_.empty() && !cancelled() ? timer_->Start(kWatchInterval) : Write();
  }

  void Cancel() { stopping_ = true; }
  bool cancelled() const { return stopping_ || order_.caller_left.stop_requested(); }

 private:
  enum class Step : uint8_t { kMeasuring, kMeasured, kRecording, kRecorded, kBusy };

  struct Shot {
    std::string engine;
    Extent render, output;
    std::optional<SpoolShot> inputs;
    std::optional<capture::Recording> launches;
    SharedWeights weights;  // this and the next: of launches only
    std::vector<std::string> modules;
  };

  Room& CurrentRoom() { return step_ == Step::kMeasuring ? yardstick_ : (*rooms_)[shots_.size()]; }

  absl::Status Cancelled() const {
    return absl::CancelledError(stopping_ ? "d4rd is stopping" : "the caller has left");
  }

  // Both sizes may rise to their maximum.
  size_t RoomFor(const Shot& shot, size_t asked) const {
    const ViewDesc& view = order_.view->desc();
    const double growth =
        std::max(Area(view.max_render) / Area(shot.render), Area(view.output) / Area(shot.output));
    return static_cast<size_t>(static_cast<double>(asked) * growth) + kSlackBytes;
  }

  void Measure(Shot shot, size_t asked) {
    measured_ = std::move(shot);
    measured_bytes_ = asked;
    shots_.clear();
    Await(Step::kMeasured);
  }

  // By way of the timer, since EndFrame is called from inside the scheduler.
  void Await(Step step) {
    step_ = step;
    since_ = Clock::now();
    timer_->Start(std::chrono::microseconds(1));
  }

  void Allocate() {
    if (measured_bytes_ == 0) {
      return End(absl::NotFoundError(absl::StrCat("engine ", measured_->engine, " has no layer or kernel \"",
                                                  Printable(order_.filter, kMaxShownFilter),
                                                  "\"; its layers are ", layers_)));
    }
    const size_t each = RoomFor(*measured_, measured_bytes_);
    if (const uint64_t fit = MemoryLimit() / each; order_.frames > fit) {
      return End(absl::ResourceExhaustedError(
          absl::StrCat("a frame takes ", (each >> 20) + 1, " MiB of memory and the limit is ",
                       MemoryLimit() >> 20, " MiB, so at most ", fit, " can be captured")));
    }
    step_ = Step::kBusy;
    rooms_ = owner_.context_.reaper.Adopt(std::make_unique<Rooms>(order_.frames));
    // By way of the reaper, which first frees the rooms that were too small.
    owner_.context_.reaper.Run([this, each] {
      owner_.helper_.Run(
          [this, each] { return FillRooms(each); },
          [this](const absl::Status& status) { status.ok() ? Await(Step::kRecording) : End(status); });
    });
  }

  // On the helper.
  absl::Status FillRooms(size_t each) const {
    D4R_TRY(CheckFolder(order_.folder));
    for (Room& room : *rooms_) D4R_TRY(cancelled() ? Cancelled() : room.Add(owner_.context_.device, each));
    return absl::OkStatus();
  }

  void Write() {
    if (cancelled()) return End(Cancelled());
    if (shots_.empty()) return End(absl::AbortedError("nothing was captured: " + cut_short_));
    step_ = Step::kBusy;
    owner_.helper_.Run([this] { return WriteFiles(); },
                       [this](absl::StatusOr<Result> result) { End(std::move(result)); });
  }

  // On the helper.
  absl::StatusOr<Result> WriteFiles() const {
    const Context& context = owner_.context_;
    Result result = {.engine = measured_->engine,
                     .cut_short = cut_short_,
                     .weights = shots_[0].weights,
                     .modules = shots_[0].modules};
    if (order_.launches && !result.weights)
      return absl::UnimplementedError("the engine has no file of weights");
    std::vector<fs::path> made;
    absl::Cleanup undo = [&] {
      std::error_code ignored;
      for (const fs::path& path : made) fs::remove_all(path, ignored);
    };
    for (const Shot& shot : shots_) {
      if (shot.inputs) {
        D4R_TRY(shot.inputs->Write(made.emplace_back(order_.folder / absl::StrCat(result.frames, ".spool"))));
      }
      for (size_t i = 0; shot.launches && i < shot.launches->size(); ++i) {
        D4R_TRY_ASSIGN(capture::Launch launch, shot.launches->Collect(i, result.weights->file));
        const fs::path folder =
            made.emplace_back(order_.folder / capture::DumpName(result.launches++, launch.kernel));
        D4R_TRY(SaveLaunch(folder, std::move(launch), context.device.info(), context.data_dir / "kernels"));
      }
      ++result.frames;
      if (cancelled()) return Cancelled();
    }
    std::move(undo).Cancel();
    return result;
  }

  void End(absl::StatusOr<Result> result) {
    order_.view->set_tap(nullptr);
    const std::unique_ptr<Job> self = std::move(owner_.job_);
    done_(std::move(result));
    for (Task& start : std::exchange(owner_.next_, {})) start();
  }

  Capturer& owner_;
  const Order order_;
  Done done_;
  const capture::Filter filter_;
  std::unique_ptr<Timer> timer_;
  Step step_ = Step::kMeasuring;
  Clock::time_point since_;
  std::atomic<bool> stopping_ = false;

  Room yardstick_;
  std::optional<Shot> measured_;
  size_t measured_bytes_ = 0;
  std::string layers_;
  std::shared_ptr<Rooms> rooms_;  // one for each frame
  std::optional<Shot> running_;
  std::vector<Shot> shots_;
  std::string cut_short_;
};

Capturer::Capturer(Context context) : context_(std::move(context)), helper_(context_.loop) {}
Capturer::~Capturer() = default;

void Capturer::Start(Order order, Done done) {
  if (job_ && job_->cancelled()) {
    next_.emplace_back([this, order = std::move(order), done = std::move(done)]() mutable {
      Start(std::move(order), std::move(done));
    });
    return;
  }
  if (job_) return done(absl::AbortedError("another capture is under way"));
  if (const absl::Status status = Check(order); !status.ok()) return done(status);
  auto timer = Timer::Create(context_.loop, [this] { job_->Advance(); });
  if (!timer.ok()) return done(timer.status());
  job_ = std::make_unique<Job>(*this, std::move(order), std::move(done));
  job_->Begin(*std::move(timer));
}

void Capturer::Finish() {
  while (job_) {
    job_->Cancel();
    job_->Advance();
    helper_.Drain();
    context_.loop.RunPosted();
  }
}

}  // namespace d4r
