// The profiler's search, on a device that has the GPU's instances and computes them by the reference.
#include <gmock/gmock.h>

#include <set>

#include "absl/strings/str_split.h"
#include "engines/tools/profile/grammar.h"
#include "engines/tools/profile/search.h"
#include "kernels/instances/instances.h"
#include "kernels/reference/reference.h"
#include "tests/support/test_devices.h"

namespace d4r::profile {
namespace {

using test::Check;
using testing::HasSubstr;

// Stands in for the scalar instances.
using Kernel = std::function<void(ProductOp)>;

class Executor final : public HostExecutor {
 public:
  explicit Executor(Kernel scalar) : scalar_(std::move(scalar)) {}

  absl::StatusOr<std::vector<std::byte>> PackWeights(const Network& network) override {
    return plain_->PackWeights(network);
  }

  absl::Status Check(const Op& op) override {
    const auto* product = std::get_if<ProductOp>(&op.kind);
    return product == nullptr || Supports(product->tile, *product) ? absl::OkStatus()
                                                                   : absl::InternalError("unsupported");
  }

  void Run(const Op& op) override {
    const auto* product = std::get_if<ProductOp>(&op.kind);
    product != nullptr && product->tile.left == Reading::kScalar&& scalar_ ? scalar_(*product)
                                                                           : plain_->Run(op);
  }

 private:
  const Kernel scalar_;
  const std::unique_ptr<HostExecutor> plain_ = reference::MakeExecutor();
};

// It claims to be a GPU, so the timing's latch is used.
Findings SearchFor(const std::string& line, const Kernel& scalar = nullptr,
                   const SearchOptions& options = {}) {
  const auto device = MakeHostDevice({.backend = "test", .target = "gfx1201", .is_gpu = true},
                                     std::make_unique<Executor>(scalar));
  return Check(Search(*device, Check(ParseJob(absl::StrSplit(line, ' '))), options));
}

std::string FaultOf(const std::string& line, const Kernel& scalar) {
  std::string fault;
  for (const Trial& trial : SearchFor(line, scalar).trials) {
    if (trial.tile.left == Reading::kScalar) {
      fault = trial.fault;
    } else {
      EXPECT_EQ(trial.fault, "") << trial.name;
    }
  }
  return fault;
}

SearchOptions OnlyScalarGemm() {
  const std::vector<Trial> instances = ListInstances({}, Direction::kGemm, Element::kF32);
  const Trial& scalar =
      *std::ranges::find_if(instances, [](const Trial& each) { return each.tile.left == Reading::kScalar; });
  return {.instance = scalar.id};
}

constexpr char kAligned[] = "grouped_conv_fwd 1 1 0 1 2 0 1 2 1 1 8 8 3 3 5 5 1 1 1 1 1 1 1 1";

TEST(Profile, AWrongInstanceNeverWins) {
  const Findings findings = SearchFor(kAligned, [](const ProductOp& /*op*/) {}, {.quick = true});
  ASSERT_TRUE(findings.winner);
  EXPECT_NE(findings.winner->tile.left, Reading::kScalar);
  EXPECT_EQ(findings.winner->tile, findings.best()->tile);
  for (const Trial& trial : findings.trials) {
    if (trial.tile.left == Reading::kScalar) {
      EXPECT_THAT(trial.fault, HasSubstr("never wrote element 0"));
    } else if (trial.supported) {
      EXPECT_GT(trial.milliseconds, 0);
    }
  }
}

TEST(Profile, OnlyScalarInstancesTakeOddChannels) {
  const Findings findings = SearchFor("grouped_conv_fwd 1 1 0 1 2 0 0 1 1 1 8 3 3 5 1 1 1 1");
  for (const Trial& trial : findings.trials) EXPECT_EQ(trial.supported, trial.tile.left == Reading::kScalar);
  const int id = findings.best()->id;
  const Findings one = SearchFor(kAligned, nullptr, {.instance = id});
  ASSERT_EQ(one.trials.size(), 1U);
  EXPECT_EQ(one.trials[0].name, findings.best()->name);
}

TEST(Profile, FindsALostTermAndAStrayWrite) {
  EXPECT_THAT(FaultOf("gemm 1 1 1 2 0 0 8 8 4096 -1 -1 -1",
                      [](ProductOp op) {
                        --op.left.values;
                        reference::Run(op);
                      }),
              HasSubstr("compared are wrong"));
  for (const int index : {7, 2 * 9 + 7}) {
    EXPECT_THAT(FaultOf("gemm 1 1 1 2 0 0 3 7 5 -1 -1 9",
                        [&](const ProductOp& op) {
                          reference::Run(op);
                          StoreElement(op.element, op.result.address, index, 0);
                        }),
                HasSubstr("outside the result"));
  }
}

TEST(Profile, ASampleHasTheCornersAndEveryColumn) {
  constexpr int kRows = 16'400, kColumns = 64;
  for (const auto& [first, step] : {std::pair{0, kRows * kColumns},
                                    {kRows * kColumns - 1, 1},
                                    {kRows * kColumns - kColumns, kColumns},
                                    {100 * kColumns + 37, kColumns}}) {
    const Kernel spoil = [first = first, step = step](const ProductOp& op) {
      std::fill_n(At<float>(op.result.address), kRows * kColumns, 1);
      const int end = first > 0 && first < kRows ? (kRows - 100) * kColumns : kRows * kColumns;
      for (int i = first; i < end; i += step) At<float>(op.result.address)[i] = 2;
    };
    const std::string line = "gemm 0 1 1 0 0 0 16400 64 1 -1 -1 -1";
    const Findings findings = SearchFor(line, spoil, OnlyScalarGemm());
    EXPECT_LT(findings.checked, 5000);
    EXPECT_THAT(findings.trials[0].fault, HasSubstr("is 2, not 1")) << first;
  }
}

TEST(Profile, AFaultThatTheSampleMissesNeverWins) {
  constexpr int kElements = 16'400 * 64;
  const Kernel spoil_one = [](const ProductOp& op) {
    std::fill_n(At<float>(op.result.address), kElements, 1);
    At<float>(op.result.address)[kElements / 2 + 37] = 2;
  };
  const Findings findings = SearchFor("gemm 0 1 1 0 0 0 16400 64 1 -1 -1 -1", spoil_one, OnlyScalarGemm());
  EXPECT_EQ(findings.checked, kElements);
  EXPECT_THAT(findings.trials[0].fault, HasSubstr("is 2, not 1; 1 of "));
  EXPECT_FALSE(findings.winner);
}

TEST(Profile, AWinnerThatWasOnlySampledIsNotKept) {
  constexpr int kElements = 4100 * 4100;
  const Kernel ones = [](const ProductOp& op) { std::fill_n(At<float>(op.result.address), kElements, 1); };
  const Findings findings = SearchFor("gemm 0 1 1 0 0 0 4100 4100 1 -1 -1 -1", ones, OnlyScalarGemm());
  EXPECT_NE(findings.best(), nullptr);
  EXPECT_FALSE(findings.winner);
}

TEST(Profile, AutomaticSplitKFillsTheChipWithNoEmptyPart) {
  std::set<int> counts;
  const Findings findings = SearchFor("grouped_conv_bwd_weight 1 2 1 1 0 0 1 1 100 2 1 1 128 1 1 0 0 -1");
  for (const Trial& trial : findings.trials) {
    EXPECT_EQ(trial.fault, "");
    if (trial.supported) counts.insert(trial.parts);
  }
  EXPECT_THAT(counts, testing::ElementsAre(34, 50, 100));
  EXPECT_FALSE(findings.winner);
}

}  // namespace
}  // namespace d4r::profile
