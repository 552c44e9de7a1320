#include "kernels/backends/gpu/choice.h"

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "proto/gpu/cause.h"

namespace d4r::gpu {
namespace {

enum class Rank : uint8_t { kGames, kDiscrete, kIntegrated, kSoftware };

const char* Describe(Rank rank) {
  if (rank == Rank::kGames) return "the game's GPU";
  if (rank == Rank::kSoftware) return "a software driver, for want of a GPU";
  return rank == Rank::kDiscrete ? "a discrete GPU" : "an integrated GPU, for want of a discrete one";
}

std::string Where(const char* lead, const Candidate& gpu) {
  return gpu.pci_address.empty() ? "" : lead + gpu.pci_address;
}

std::string JoinMessages(const std::vector<Obstacle>& obstacles) {
  return absl::StrJoin(obstacles, "; ", [](std::string* text, const Obstacle& one) { *text += one.message; });
}

class Search {
 public:
  Search(std::span<const Backend> backends, const std::string& game_address)
      : backends_(backends), game_address_(game_address) {}

  Choice Run() {
    for (const Rank rank : {Rank::kGames, Rank::kDiscrete, Rank::kIntegrated, Rank::kSoftware}) {
      if (rank == Rank::kGames && game_address_.empty()) continue;
      bool any = false;
      for (size_t backend = 0; backend < backends_.size(); ++backend) {
        for (const Candidate& gpu : CandidatesOf(backend)) {
          if (RankOf(gpu) != rank) continue;
          any = true;
          if (Choice choice = Try(backend, gpu); choice.device.ok()) return choice;
        }
      }
      if (rank == Rank::kGames && !any) {
        failures_.push_back(
            {"gpu_not_listed", "no runtime lists the game's GPU, " + absl::CHexEscape(game_address_)});
      }
    }
    const std::string reason = JoinMessages(failures_);
    return {absl::Status(first_failure_.code(), reason), reason, failures_};
  }

 private:
  Rank RankOf(const Candidate& gpu) const {
    if (!game_address_.empty() && absl::EqualsIgnoreCase(gpu.pci_address, game_address_)) return Rank::kGames;
    if (gpu.software) return Rank::kSoftware;
    return gpu.integrated ? Rank::kIntegrated : Rank::kDiscrete;
  }

  // Back ends are first asked for in order.
  const std::vector<Candidate>& CandidatesOf(size_t backend) {
    if (backend == listed_.size()) {
      auto candidates = backends_[backend].list();
      if (!candidates.ok()) Fail(backend, "", candidates.status());
      listed_.push_back(std::move(candidates).value_or(std::vector<Candidate>()));
    }
    return listed_[backend];
  }

  Choice Try(size_t backend, const Candidate& gpu) {
    std::vector<Obstacle> obstacles;
    auto device = gpu.open(obstacles);
    if (!device.ok()) {
      Fail(backend, absl::StrCat(gpu.name, Where(" at ", gpu), ": "), device.status());
      return {device.status()};
    }
    obstacles.insert(obstacles.end(), failures_.begin(), failures_.end());
    const std::string taken = Describe(RankOf(gpu)) + Where(", at ", gpu);
    const std::string reason = obstacles.empty() ? taken : taken + "; " + JoinMessages(obstacles);
    if (RankOf(gpu) == Rank::kIntegrated) obstacles.push_back({"no_discrete_gpu", taken});
    if (RankOf(gpu) == Rank::kSoftware) obstacles.push_back({"vulkan_software", taken});
    return {std::move(device), reason, obstacles, gpu.memory_bytes};
  }

  void Fail(size_t backend, const std::string& gpu, const absl::Status& status) {
    first_failure_.Update(status);
    const std::string vendor = backends_.size() > 1 ? backends_[backend].name + ": " : "";
    failures_.push_back({CodeOf(status), absl::StrCat(vendor, gpu, status.message()), SubjectOf(status)});
  }

  std::span<const Backend> backends_;
  const std::string& game_address_;
  std::vector<std::vector<Candidate>> listed_;
  std::vector<Obstacle> failures_;
  absl::Status first_failure_;
};

}  // namespace

Choice Choose(std::span<const Backend> backends, const std::string& game_address) {
  return Search(backends, game_address).Run();
}

}  // namespace d4r::gpu
