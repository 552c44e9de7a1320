#include "engines/tools/profile/verifier.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <thread>

#include "absl/strings/str_cat.h"
#include "kernels/backends/cpu/thread_pool.h"
#include "proto/base/status.h"

namespace d4r::profile {
namespace {

// What the reference may spend on a job, and how many elements are compared for each instance.
constexpr int64_t kAffordableTerms = 1 << 27;
constexpr int64_t kMostWhole = 1 << 20;
// The same for the winner alone.
constexpr int64_t kTermsOfAWinner = int64_t{1} << 32;
constexpr int64_t kMostOfAWinner = 1 << 24;
constexpr int64_t kLeastScattered = 256;
constexpr int64_t kMostScattered = 4096;
constexpr int64_t kLongestEdge = 64;
constexpr int kMostThreads = 32;

// The edges that meet in the first corner and in the last, and a scatter over the whole tensor.
std::vector<Comb> Sample(const reference::Tensor& result, int64_t terms) {
  std::vector<Comb> combs;
  const int64_t last = result.span() - 1;
  for (size_t d = 0; d < result.size.size(); ++d) {
    if (result.size[d] == 1) continue;
    const int64_t count = std::min(result.size[d], kLongestEdge);
    combs.push_back({0, result.stride[d], count});
    combs.push_back({last - (count - 1) * result.stride[d], result.stride[d], count});
  }
  // A step that shares no factor with a stride reaches every remainder of it.
  int64_t step = result.span() / std::clamp(kAffordableTerms / terms, kLeastScattered, kMostScattered) + 1;
  const auto shares = [&](int64_t stride) { return stride != 0 && std::gcd(step, stride) != 1; };
  while (std::ranges::any_of(result.stride, shares)) ++step;
  const int64_t first = static_cast<int64_t>(std::mt19937(terms)() % std::min(step, result.span()));
  combs.push_back({first, step, (last - first) / step + 1});
  return combs;
}

// One step of the result's type, and what sums in floats can lose. Matrix units truncate as they add, so that
// grows with the number of terms; for FP8 some keep only 14 bits.
double Tolerance(const Job& job, int64_t terms, const reference::Sum& sum, double value) {
  constexpr std::array kRelativeStep = {0x1p-23, 0x1p-10, 0x1p-7, 0x1p-3};
  constexpr std::array kSmallestStep = {0x1p-126, 0x1p-24, 0x1p-126, 0x1p-9};
  const auto type = static_cast<int>(job.result_element);
  const double loss = (job.element() == Element::kFp8 ? 0x1p-18 : 0x1p-26) * static_cast<double>(terms + 128);
  return kSmallestStep[type] + kRelativeStep[type] * std::abs(value) +
         loss * (std::sqrt(sum.squares) + std::abs(sum.value));
}

}  // namespace

Verifier::Verifier(const Workbench& bench, bool whole) {
  const Job& job = bench.job();
  const reference::Tensor& result = bench.tensors()[job.written()];
  const int64_t terms = job.Terms();
  whole |= result.span() <= std::clamp(kAffordableTerms / terms, kLeastScattered, kMostWhole);
  combs_ = whole ? std::vector<Comb>{{0, 1, result.span()}} : Sample(result, terms);
  combs_.push_back({result.span(), 1, kGuardElements});
  for (const Comb& comb : combs_) {
    for (int64_t i = 0; i < comb.count; ++i) expected_.push_back({comb.first + i * comb.step});
  }

  cpu::ThreadPool pool(std::clamp<int>(std::thread::hardware_concurrency(), 1, kMostThreads));
  pool.ForEach(static_cast<int>(expected_.size()), [&](int i, int /*thread*/) {
    Expected& expected = expected_[i];
    reference::Coordinates at;
    if (!result.Locate(expected.index, at)) return;
    const reference::Sum sum = reference::DirectSum(job.convolution, job.direction, bench.tensors(), at);
    double value = sum.value;
    if (job.bias)
      value += bench.bias()[job.direction == Direction::kGemm ? at[1] : at[0] * result.size[2] + at[2]];
    if (job.relu) value = std::max(value, 0.0);
    alignas(float) uint8_t rounded[sizeof(float)];
    StoreElement(job.result_element, AddressOf(rounded), 0, static_cast<float>(value));
    expected.value = LoadElement(job.result_element, AddressOf(rounded), 0);
    expected.tolerance =
        std::isinf(expected.value) ? 0 : static_cast<float>(Tolerance(job, terms, sum, expected.value));
  });

  std::vector<int64_t> indices;
  for (const Expected& expected : expected_) {
    if (!whole && expected.tolerance >= 0) indices.push_back(expected.index);
  }
  std::ranges::sort(indices);
  checked_ = whole ? result.elements() : std::ranges::unique(indices).begin() - indices.begin();
}

bool Verifier::AffordsWholeOnce(const Workbench& bench) {
  const int64_t span = bench.tensors()[bench.job().written()].span();
  return span <= std::min(kTermsOfAWinner / bench.job().Terms(), kMostOfAWinner);
}

absl::StatusOr<std::string> Verifier::FindFault(Workbench& bench) const {
  D4R_TRY_ASSIGN(const std::span<const uint8_t> bytes, bench.Fetch(combs_));
  const Element element = bench.job().result_element;
  std::string first;
  size_t wrong = 0;
  for (size_t i = 0; i < expected_.size(); ++i) {
    const auto& [index, value, tolerance] = expected_[i];
    const float got = LoadElement(element, AddressOf(bytes.data()), i);
    if (tolerance >= 0 && (got == value || std::abs(got - value) <= tolerance)) continue;
    const bool untouched = std::ranges::count(bytes.subspan(i * BytesOf(element), BytesOf(element)),
                                              kPoison) == BytesOf(element);
    if ((tolerance < 0 && untouched) || wrong++ > 0) continue;
    first = tolerance < 0 ? absl::StrCat("it wrote at index ", index, ", outside the result")
            : untouched   ? absl::StrCat("it never wrote element ", index)
                          : absl::StrCat("element ", index, " is ", got, ", not ", value);
  }
  return wrong == 0 ? "" : absl::StrCat(first, "; ", wrong, " of ", expected_.size(), " compared are wrong");
}

}  // namespace d4r::profile
