// A client of the soak. It plays a random episode on the daemon under test, then each of its views again on
// the reference daemon, alone and with the same engine for each frame. The pictures must have the same bits.
#include <sys/mman.h>
#include <unistd.h>

#include <cmath>
#include <csignal>
#include <list>
#include <random>
#include <string_view>

#include "client/ctl/cli/console.h"
#include "client/ctl/game/bench_scene.h"
#include "proto/clip/clip.h"
#include "proto/clip/errors.h"
#include "tests/bench/service/player.h"
#include "tests/bench/service/soak.h"

extern "C" {
#include "client/lib/pixels.h"
}

namespace d4r::ctl {
namespace {

constexpr int kMaxViews = 3;
constexpr int kMaxSteps = 24;
constexpr int kMaxNotes = 5;

struct SeenFrame {
  std::string engine;
  size_t hash = 0;
};

struct SoakView {
  Footage footage;
  std::unique_ptr<Track> track;
  std::vector<SeenFrame> seen;
  bool spoilt = false;  // a frame was lost, and the history with it
};

size_t HashOf(const Track& track, const FootageDesc& desc) {
  const size_t pitch = track.output().size() / desc.output.height;
  const size_t row_bytes = size_t{d4r_format_bytes(desc.format)} * desc.output.width;
  size_t hash = 0;
  for (int y = 0; y < desc.output.height; ++y) {
    const auto* row = reinterpret_cast<const char*>(&track.output()[y * pitch]);
    hash = 31 * hash + std::hash<std::string_view>()({row, row_bytes});
  }
  return hash;
}

class SoakClient {
 public:
  SoakClient(SoakBoard& board, int seat)
      : board_(board), seat_(board.seats.at(seat)), wants_gpu_memory_(seat % 2 == 1), random_(seat_.seed) {}

  absl::Status Run() {
    D4R_TRY_ASSIGN(server_, AskServer(board_.socket_dir.data()));
    D4R_TRY_ASSIGN(const Server reference, AskServer(board_.reference_dir.data()));
    D4R_TRY_ASSIGN(player_, Player::Connect(server_, wants_gpu_memory_ && server_.device.is_gpu));
    D4R_TRY_ASSIGN(judge_, Player::Connect(reference, /*gpu_memory=*/false));
    while (!board_.leave) {
      std::list<SoakView> views;
      D4R_TRY(PlayEpisode(views));
      for (const SoakView& view : views) D4R_TRY(clip::At("the reference daemon", Check(view)));
    }
    return absl::OkStatus();
  }

 private:
  int Between(int least, int most) { return std::uniform_int_distribution(least, most)(random_); }

  FootageDesc ChooseFootage() {
    // A quarter of the sides are a few pixels.
    const auto side = [&](int most) { return Between(1, Between(0, 3) == 0 ? std::min(most, 16) : most); };
    const auto render = [&](int output) {
      return Between((output + clip::kMaxRatio - 1) / clip::kMaxRatio, output);
    };
    FootageDesc desc = {.output = {side(board_.largest_output.width), side(board_.largest_output.height)},
                        .format = static_cast<d4r_format>(Between(D4R_FORMAT_RGBA16F, D4R_FORMAT_RGB9E5)),
                        .guides = true,
                        .brightness = static_cast<float>(Between(500, 1000)) / 1000};
    const bool steady = Between(0, 1) == 0;
    for (int frame = 0; frame < kBenchSceneFrames; ++frame) {
      desc.renders.push_back(steady && frame > 0
                                 ? desc.renders[0]
                                 : clip::Size{render(desc.output.width), render(desc.output.height)});
    }
    return desc;
  }

  absl::Status PlayEpisode(std::list<SoakView>& views) {
    for (int count = Between(1, kMaxViews); count > 0; --count) {
      SoakView& view = views.emplace_back(SoakView{Footage(ChooseFootage())});
      D4R_TRY_ASSIGN(view.track, Track::Create(*player_, view.footage, /*by_words=*/Between(0, 2) > 0));
      D4R_TRY(view.track->OpenView(server_.engines[random_() % server_.engines.size()].name));
    }
    for (int steps = Between(1, kMaxSteps); steps > 0 && !board_.leave; --steps) D4R_TRY(Step(views));
    if (Between(0, 3) == 0) D4R_TRY(DropBufferMidFrame(views.front()));
    for (SoakView& view : views) view.track.reset();
    return absl::OkStatus();
  }

  absl::Status Step(std::list<SoakView>& views) {
    const Mishap mishap = seat_.mishap.exchange(Mishap::kNone);
    for (const SoakView& view : views) D4R_TRY(view.track->Submit());
    if (mishap == Mishap::kDieBeforeReady) kill(getpid(), SIGKILL);
    if (mishap == Mishap::kStopBeforeReady) kill(getpid(), SIGSTOP);
    for (const SoakView& view : views) D4R_TRY(view.track->Draw());
    if (mishap == Mishap::kDieAfterReady) kill(getpid(), SIGKILL);
    for (SoakView& view : views) {
      const Track& track = *view.track;
      if (const absl::Status status = view.track->Wait(/*read=*/true); !status.ok()) {
        Count(board_.lost_frames, view, view.seen.size(), absl::StrCat("is lost: ", status.message()));
        view.spoilt = true;
      } else if (view.seen.empty() && !view.footage.Resembles(0, track.output())) {
        Count(board_.wrong_frames, view, 0, "does not resemble its input");
      }
      if (!view.spoilt) view.seen.push_back({track.result().engine, HashOf(track, view.footage.desc())});
    }
    ++seat_.steps;
    return absl::OkStatus();
  }

  absl::Status DropBufferMidFrame(const SoakView& view) {
    D4R_TRY(view.track->Submit());
    D4R_TRY(view.track->Draw());
    D4R_TRY(view.track->DropBuffer());
    if (const absl::Status status = view.track->Wait(); !status.ok()) {
      Count(board_.lost_frames, view, view.seen.size(),
            absl::StrCat("is lost with its buffer: ", status.message()));
    }
    return absl::OkStatus();
  }

  absl::Status Check(const SoakView& view) {
    if (view.seen.empty()) return absl::OkStatus();
    D4R_TRY_ASSIGN(const auto track, Track::Create(*judge_, view.footage, /*by_words=*/false));
    D4R_TRY(track->OpenView(view.seen[0].engine));
    for (size_t frame = 0; frame < view.seen.size(); ++frame) {
      const SeenFrame& seen = view.seen[frame];
      if (frame > 0 && seen.engine != view.seen[frame - 1].engine) {
        D4R_TRY_ASSIGN(const bool switched, SwitchEngine(board_.reference_dir.data(), seen.engine, getpid()));
        if (!switched) return absl::InternalError("it refuses to switch to " + seen.engine);
        ++board_.checked_switches;
      }
      D4R_TRY(track->Play());
      ++board_.checked_frames;
      if (player_->gpu_memory()) ++board_.checked_in_gpu_memory;
      if (HashOf(*track, view.footage.desc()) != seen.hash) {
        Count(board_.wrong_frames, view, frame, "differs from the reference daemon's, on " + seen.engine);
      }
    }
    return absl::OkStatus();
  }

  void Count(std::atomic<int64_t>& faults, const SoakView& view, size_t frame,
             const std::string& what) const {
    if (faults++ >= kMaxNotes) return;
    const FootageDesc& desc = view.footage.desc();
    Note(absl::StrCat("frame ", frame, " of ", desc.renders[frame % kBenchSceneFrames].ToString(), " to ",
                      desc.output.ToString(), ", format ", desc.format, ", in ",
                      player_->gpu_memory() ? "GPU" : "host", " memory ", what));
  }

  SoakBoard& board_;
  SoakSeat& seat_;
  const bool wants_gpu_memory_;
  std::mt19937 random_;
  Server server_;
  std::unique_ptr<Player> player_;
  std::unique_ptr<Player> judge_;
};

}  // namespace

int RunSoakClient(int board_fd, int seat) {
  void* board = mmap(nullptr, sizeof(SoakBoard), PROT_READ | PROT_WRITE, MAP_SHARED, board_fd, 0);
  const absl::Status status = board == MAP_FAILED ? absl::ErrnoToStatus(errno, "cannot map the board")
                                                  : SoakClient(*static_cast<SoakBoard*>(board), seat).Run();
  if (!status.ok()) Note(absl::StrCat("client ", seat, ": ", status.message()));
  return status.ok() ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace d4r::ctl
