#include "daemon/view/view.h"

#include <cmath>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "daemon/view/shared_mapping.h"
#include "proto/base/status.h"

namespace d4r {
namespace {

constexpr float kLabelSmoothing = 0.125F;

// A client in another time namespace, or a careless one, must not distort the metrics.
Clock::time_point PlausibleSubmitTime(int64_t submit_ns, Clock::time_point arrival) {
  const Clock::time_point claimed(std::chrono::nanoseconds{submit_ns});
  return claimed <= arrival && claimed >= arrival - std::chrono::seconds(10) ? claimed : arrival;
}

// The frame was checked, so whatever the back end calls its failure, the client is not to blame.
absl::Status AsDeviceError(const absl::Status& status) {
  return status.ok() || absl::IsCancelled(status) ? status : absl::InternalError(status.message());
}

}  // namespace

absl::StatusOr<ViewParts> ViewParts::Create(Device& device, const EngineChoice& engine,
                                            const ViewDesc& desc) {
  ViewParts parts;
  D4R_TRY_ASSIGN(parts.engine, ViewEngine::Create(device, engine, desc, nullptr));
  D4R_TRY_ASSIGN(parts.start, device.CreateEvent());
  D4R_TRY_ASSIGN(parts.end, device.CreateEvent());
  D4R_TRY_ASSIGN(parts.stream, device.CreateStream());
  return parts;
}

absl::StatusOr<std::unique_ptr<View>> View::Create(const Setup& setup, ViewParts parts, int ring_fd) {
  std::unique_ptr<View> view(new View(setup));
  D4R_TRY_ASSIGN(view->ring_, MapSharedMemory(setup.device, ring_fd, sizeof(d4r_ring)));
  view->lease_ = std::move(parts.lease);
  view->engine_ = std::move(parts.engine);
  view->start_ = std::move(parts.start);
  view->end_ = std::move(parts.end);
  view->stream_ = std::move(parts.stream);
  d4r_word_store(&view->ring().words.engine.version, 0);  // an earlier daemon may have switched the view
  return view;
}

absl::Status View::CheckGuides() const {
  if (!latest_frame_) return absl::InvalidArgumentError("it has sent no frame yet");
  for (size_t i = 0; i < count_; ++i) {
    const FrameJob& job = queue_[(first_ + i) % queue_.size()].job;
    if (job.error.ok()) D4R_TRY(ValidateGuides(job.frame));
  }
  return ValidateGuides(*latest_frame_);
}

void View::Switch(std::unique_ptr<ViewEngine> next, Adopt adopt) {
  std::shared_ptr<ViewEngine> old = adopt(std::exchange(engine_, std::move(next)));
  if (old.get() == running_on_) outgoing_ = std::move(old);
  engine_->Publish(ring().words.engine);
}

absl::Status View::CheckForEngine(const Frame& frame) const {
  const EngineInfo& engine = engine_->choice.info;
  if (!engine.needs_guides) return absl::OkStatus();
  const absl::Status guides = ValidateGuides(frame);
  if (guides.ok()) return absl::OkStatus();
  // A client that never asked for such an engine has done nothing wrong, and is owed the library's fallback.
  return {setup_.first_engine.info.needs_guides ? guides.code() : absl::StatusCode::kUnimplemented,
          absl::StrCat("engine ", std::string(engine.name), " needs guides: ", guides.message())};
}

absl::Status View::Accept(uint32_t number, const BufferTable& buffers) {
  if (count_ == queue_.size()) {
    return absl::OutOfRangeError(absl::StrCat("it has more than ", queue_.size(), " frames in one view"));
  }
  d4r_ring_request request;
  std::memcpy(&request, &ring().slots[number % D4R_RING_SLOTS].request, sizeof request);
  std::atomic_signal_fence(std::memory_order_seq_cst);  // no later read may be served from the ring instead

  Queued& queued = queue_[(first_ + count_++) % queue_.size()];
  queued.arrival = Clock::now();
  queued.submitted = PlausibleSubmitTime(request.submit_ns, queued.arrival);
  queued.job = MakeFrameJob(number, request, setup_.desc, buffers);
  if (queued.job.error.ok()) {
    latest_frame_ = queued.job.frame;
    queued.job.error = CheckForEngine(queued.job.frame);
  }
  setup_.metrics.CountPause(engine_->choice.index, *setup_.game, request.pause_ms / 1e3);
  if (request.missed > 0) {
    queued.job.frame.reset = true;
    stats_.fallback_frames += request.missed;
    setup_.metrics.CountFallbackFrames(*setup_.game, request.missed, request.missed_late);
  }
  return absl::OkStatus();
}

bool View::inputs_ready() const { return !head().job.by_words || d4r_word_reached(ready_word(), number()); }

bool View::abandoned() const { return d4r_word_reached(&ring().words.abandoned, head().job.number); }

void View::Fail(const absl::Status& reason) {
  FrameJob& job = head_job();
  job.error.Update(reason);
  history_broken_ = true;
  if (running_on_ && job.by_words) d4r_word_advance(&ring().words.ready, job.number);
}

absl::Status View::Start(bool wait_for_ready, const Handle& on_finish) {
  FrameJob& job = head_job();
  running_plainly_ = display_.plain && tap_ == nullptr;  // a tap needs the engine's work
  job.frame.reset |= std::exchange(history_broken_, running_plainly_);
  job.frame.sharpness = display_.sharpness.value_or(job.frame.sharpness);
  running_on_ = engine_.get();
  started_ = Clock::now();
  on_finish_ = &on_finish;
  parked_ = wait_for_ready;
  // Whatever was enqueued before a failure must still run its course.
  if (const absl::Status status = Enqueue(job, wait_for_ready); !status.ok()) Fail(AsDeviceError(status));
  return stream_->Notify(
      [](void* argument) {
        auto* view = static_cast<View*>(argument);
        const Handle* wake = view->on_finish_;
        view->finished_.store(true, std::memory_order_release);
        wake->Wake();
      },
      this);
}

absl::Status View::Enqueue(const FrameJob& job, bool wait_for_ready) {
  if (setup_.device.info().is_gpu) D4R_TRY(Claim(ring().words, job.number));
  RevocableStream stream(*stream_, ring().words, job.number);
  if (wait_for_ready) D4R_TRY(stream.WaitWord(WordAt(offsetof(d4r_ring_words, ready)), job.number));
  for (int role = 0; role < D4R_RING_ROLES; ++role) {
    if (d4r_role_is_guide(role) && !engine_->choice.info.needs_guides) continue;
    const auto& [buffer, region] = job.images[role];
    if (buffer && role != D4R_RING_OUTPUT) D4R_TRY(buffer->Upload(stream, region));
  }

  D4R_TRY(stream.Record(*start_));
  if (!running_plainly_) D4R_TRY(RunEngine(stream, job));
  D4R_TRY(Draw(stream, MakeOverlay(), desc(), job.frame, engine_->view->temporal().get()));
  D4R_TRY(stream.Record(*end_));
  return Deliver(stream, job);
}

absl::Status View::Deliver(Stream& stream, const FrameJob& job) {
  const auto& [buffer, region] = job.images[D4R_RING_OUTPUT];
  if (!setup_.device.info().is_gpu) {
    delivery_ = {&ring().words, job.number, static_cast<std::byte*>(buffer->host()),
                 At<const std::byte>(buffer->output_address()), region};
    return stream.Notify([](void* delivery) { static_cast<const Delivery*>(delivery)->Run(); }, &delivery_);
  }
  D4R_TRY(buffer->Download(stream, region));
  // Only Answer knows whether a module's values were finite.
  if (runs_module()) return absl::OkStatus();
  D4R_TRY(stream.WriteWord(WordAt(offsetof(d4r_ring_words, written)), job.number));
  return job.by_words ? stream.WriteWord(WordAt(offsetof(d4r_ring_words, done)), job.number)
                      : absl::OkStatus();
}

absl::Status View::RunEngine(Stream& stream, const FrameJob& job) {
  const size_t timed_stages = job.time_stages ? engine_->stage_ends.size() : 0;
  const auto stage_ends = std::span(engine_->stage_ends).first(timed_stages);
  running_weights_ = setup_.modules.WithWeightsFor(engine_->choice.info.name);
  engine_->UseWeights(running_weights_.get());
  ModuleStream with_modules(stream, setup_.modules.in_service(), engine_->choice.info.name,
                            ModuleStream::Outputs::kScanned);
  absl::Status enqueued = tap_ ? tap_->Enqueue(*engine_, with_modules, job.frame, stage_ends)
                               : engine_->view->Enqueue(with_modules, job.frame, stage_ends);
  running_modules_ = with_modules.used();
  return enqueued;
}

Overlay View::MakeOverlay() const {
  Overlay overlay = {.engine_ran = !running_plainly_, .label_ms = label_ms_};
  if (display_.split) overlay.plain = PlainPart::kRightHalf;
  if (display_.plain) overlay.plain = PlainPart::kAll;
  if (display_.label) overlay.label_name = display_.plain ? D4R_RING_NO_ENGINE : engine_->choice.info.name;
  return overlay;
}

absl::Status View::ReadTimes(const FrameJob& job, d4r_ring_answer& answer) const {
  D4R_TRY_ASSIGN(answer.device_ms, end_->MillisecondsSince(*start_));
  if (!job.time_stages || running_plainly_) return absl::OkStatus();
  const Event* previous = start_.get();
  for (const auto& event : running_on_->stage_ends) {
    D4R_TRY_ASSIGN(answer.stage_ms[answer.stage_count++], event->MillisecondsSince(*previous));
    previous = event.get();
  }
  return absl::OkStatus();
}

void View::Sign(d4r_ring_answer& answer) const {
  const std::string_view name = running_plainly_ ? D4R_RING_NO_ENGINE : running_on_->choice.info.name;
  name.copy(answer.engine, sizeof answer.engine - 1);
  if (!running_plainly_ && running_on_->weights) answer.weights = running_on_->weights->id;
  for (const std::shared_ptr<Module>& ran : running_modules_) answer.modules ^= ShortHash(ran->info().id);
}

float View::Answer() {
  FrameJob& job = head_job();
  d4r_ring_answer& shared = ring().slots[job.number % D4R_RING_SLOTS].answer;
  d4r_ring_answer answer = {.frame = job.number - 1};  // not valid until its number is stored
  const bool taken_back = abandoned();
  // The client may have ended the wait itself, with no inputs.
  if (std::exchange(parked_, false) && taken_back) Fail(absl::CancelledError("the client gave the frame up"));
  Modules used = running_modules_;
  if (running_weights_) used.push_back(std::move(running_weights_));
  const absl::Status finite = setup_.modules.EndFrame(used);
  history_broken_ |= !finite.ok();
  job.error.Update(finite);
  if (job.error.ok()) job.error = AsDeviceError(ReadTimes(job, answer));
  if (job.error.ok()) Sign(answer);
  answer.code = static_cast<uint32_t>(job.error.code());
  job.error.message().copy(answer.message, sizeof answer.message - 1);
  // A frame that was let go before its inputs came has marked itself written.
  if (running_on_)
    d4r_word_store(&ring().words.written, job.error.ok() && !taken_back ? job.number : job.number - 1);
  d4r_word_advance(&ring().words.done, job.number);
  shared = answer;
  d4r_word_store(&shared.frame, job.number);

  Count(head(), answer, used);
  if (tap_) tap_->EndFrame(job.error.ok());
  history_broken_ |= !job.error.ok() && job.frame.reset;
  job = {};
  first_ = (first_ + 1) % queue_.size();
  --count_;
  running_on_ = nullptr;
  running_modules_.clear();
  outgoing_.reset();
  finished_.store(false, std::memory_order_relaxed);
  return answer.device_ms;
}

void View::Count(const Queued& frame, const d4r_ring_answer& answer, const Modules& used) {
  if (!frame.job.error.ok()) {
    ++stats_.failed_frames;
    stats_.last_error = frame.job.error;
    setup_.metrics.CountFailedFrame(*setup_.game, frame.job.error.code());
    return;
  }
  ++stats_.frames;
  stats_.last_device_ms = answer.device_ms;
  label_ms_ = stats_.frames == 1 ? answer.device_ms : std::lerp(label_ms_, answer.device_ms, kLabelSmoothing);
  if (running_plainly_) return;  // the metrics are the engines'
  const uint32_t repaired_before =
      std::exchange(stats_.repaired_frames, running_on_->view->repaired_frames());
  const double device_seconds = answer.device_ms / 1e3;
  setup_.metrics.CountFrame(
      running_on_->choice.index, *setup_.game,
      {.device_seconds = device_seconds,
       .round_trip_seconds = std::chrono::duration<double>(Clock::now() - frame.submitted).count(),
       .queue_seconds = std::chrono::duration<double>(started_ - frame.arrival).count(),
       .repaired = stats_.repaired_frames - repaired_before});
  setup_.metrics.CountStages(running_on_->choice.index, running_on_->view->stage_names(),
                             {answer.stage_ms, answer.stage_count});
  for (const std::shared_ptr<Module>& ran : used)
    setup_.metrics.CountModuleFrame(*ran->series, device_seconds);
}

}  // namespace d4r
