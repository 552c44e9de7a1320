#include "engines/tools/profile/grammar.h"

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "engines/networks/e/layers.h"
#include "engines/temporal/frame.h"
#include "kernels/ops/cnn_ops.h"
#include "proto/base/status.h"

namespace d4r::profile {
namespace {

using enum Direction;
using enum Element;

constexpr int kMaxStep = 65'536;  // of a stride, a dilation or a pad
constexpr int kMaxRuns = 100'000;
constexpr size_t kMaxSweepBytes = 1 << 20;

template <typename... Parts>
absl::Status Invalid(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

std::string Quoted(const std::string& word) { return "\"" + absl::CHexEscape(word.substr(0, 40)) + "\""; }

Words Split(absl::string_view text) {
  return absl::StrSplit(text, absl::ByAnyChar(" \t\r"), absl::SkipEmpty());
}

struct Form {
  const char* op;
  Direction direction;
  bool older;
  const char* head;
  const char* rest;
  const char* usual;  // the head and the tail of a sweep that gives none
};

constexpr char kOlderHead[] = "layout algo verify init log repeat";
constexpr char kHead[] = "type layout verify init log time";
constexpr std::array kForms = {
    Form{"grouped_conv_fwd", kForward, false, "type layout index verify init log time", "CONV",
         "1 1 0 1 2 0 1"},
    Form{"grouped_conv_bwd_data", kBackwardData, false, kHead, "CONV [splitk]", "1 1 1 2 0 1"},
    Form{"grouped_conv_bwd_data_tile", kBackwardData, false, kHead, "CONV [splitk]", "1 1 1 2 0 1"},
    Form{"grouped_conv_bwd_weight", kBackwardWeight, false, kHead, "CONV splitk", "1 2 1 2 0 1 -1"},
    Form{"gemm", kGemm, false, kHead, "M N K strideA strideB strideC [warmup iterations]", "1 1 1 2 0 1"},
    Form{"conv_fwd_driver_offline", kForward, true, kOlderHead, "SHAPE", "1 0 1 5 0 10"},
    Form{"conv_bwd_driver_offline", kBackwardData, true, kOlderHead, "SHAPE", "1 0 1 5 0 10"},
    Form{"conv_wrw_driver_offline", kBackwardWeight, true, kOlderHead, "SHAPE [kbatch]", "1 0 1 5 0 10"},
    Form{"gemm_driver_offline", kGemm, true, kOlderHead, "M N K M01 N01", "1 0 1 5 0 10"}};

// Scripts give the older drivers with their folder.
const Form* FindForm(const std::string& op) {
  const std::string name = std::filesystem::path(op).filename();
  const auto* form = std::ranges::find_if(kForms, [&](const Form& each) { return name == each.op; });
  return form == kForms.end() ? nullptr : form;
}

// Takes one argument after another. After a fault it gives harmless values, and keeps the first.
class Reader {
 public:
  Reader(const Form& form, Words words) : form_(form), words_(std::move(words)) {}

  int Number(const std::string& name, int least, int most = kMaxElements) {
    if (!HasMore()) Fail("has too few arguments: ", name, " is missing");
    if (!status_.ok()) return least;
    int value = 0;
    const std::string& word = words_[next_++];
    if (absl::SimpleAtoi(word, &value) && value >= least && value <= most) return value;
    Fail("takes a whole number from ", least, " to ", most, " as ", name, ", not ", Quoted(word));
    return least;
  }

  bool Switch(const std::string& name) { return Number(name, 0, 1) == 1; }
  bool Accept(const char* word) {
    if (!HasMore() || words_[next_] != word) return false;
    ++next_;
    return true;
  }

  bool HasMore() const { return next_ < words_.size(); }

  void Refuse(const char* argument, int number, const char* name) {
    status_.Update(absl::UnimplementedError(
        absl::StrCat(form_.op, ": ", argument, " ", number, " (", name, ") is not implemented")));
  }

  template <typename... Parts>
  void Fail(const Parts&... parts) {
    status_.Update(Invalid(form_.op, " ", parts..., "; its arguments are ", form_.head, " ", form_.rest));
  }

  absl::Status Finish() {
    if (HasMore()) Fail("has ", words_.size(), " arguments, and takes ", next_);
    return status_;
  }

 private:
  const Form& form_;
  const Words words_;
  size_t next_ = 0;
  absl::Status status_;
};

std::optional<Element> FindElement(const std::string& name) {
  for (const Element element : {kF32, kF16, kBf16, kFp8}) {
    if (name == NameOf(element)) return element;
  }
  return std::nullopt;
}

void ReadType(Reader& reader, Job& job) {
  const std::vector<const char*> by_direction[] = {
      {"f32", "f16", "bf16", "int8", "fp8", "bf8", "fp8 input with bf8 weights", "bf8 input with fp8 weights",
       "tf32"},
      {"f32", "f16", "bf16", "tf32"},
      {"f32", "f16", "bf16", "f16 computed as bf8 and fp8", "int8", "bf16", "tf32"},
      {"f32", "f16", "bf16", "int8", "fp8"}};
  const std::vector<const char*>& names = by_direction[static_cast<int>(job.direction)];
  const int type = reader.Number("type", 0, static_cast<int>(names.size()) - 1);
  const std::optional<Element> element = FindElement(names[type]);
  if (!element) return reader.Refuse("type", type, names[type]);
  job.convolution.element = *element;
  job.result_element = job.direction == kBackwardWeight && type == 2 ? kF32 : *element;
}

void ReadConvolutionLayout(Reader& reader, Job& job) {
  // In forward's numbers. The weights' 0, GNCHW, becomes -1.
  const int offset = job.direction == kBackwardWeight ? 1 : 0;
  const int layout = reader.Number("layout", 0, 3 + offset) - offset;
  job.convolution.groups_first = layout <= 0;
  job.channels_first = {.activations = layout < 0 || layout >= 2, .weights = layout < 0 || layout == 3};
}

void ReadGemmLayout(Reader& reader, int most, Gemm& gemm) {
  const int layout = reader.Number("layout", 0, most);
  gemm.left.transposed = (layout & 2) != 0;
  gemm.right.transposed = (layout & 1) == 0;
  gemm.result.transposed = (layout & 4) != 0;
}

void ReadAxes(Reader& reader, int dimensions, Convolution& convolution) {
  const auto read = [&](const char* name, int ConvolutionAxis::* field, int least, int most) {
    for (int i = kSpatialAxes - dimensions; i < kSpatialAxes; ++i) {
      convolution.axis[i].*field =
          reader.Number(absl::StrCat("the ", name, " along ", std::string(1, "zyx"[i])), least, most);
    }
  };
  convolution.batch = reader.Number("N", 1);
  convolution.outputs = reader.Number("K", 1);
  convolution.inputs = reader.Number("C", 1);
  read("filter size", &ConvolutionAxis::filter, 1, kMaxElements);
  read("input size", &ConvolutionAxis::input, 1, kMaxElements);
  read("stride", &ConvolutionAxis::stride, 1, kMaxStep);
  read("dilation", &ConvolutionAxis::dilation, 1, kMaxStep);
  read("left pad", &ConvolutionAxis::left_pad, 0, kMaxStep);
  read("right pad", &ConvolutionAxis::right_pad, 0, kMaxStep);
}

void ReadGemmSizes(Reader& reader, bool with_strides, Gemm& gemm) {
  gemm.rows = reader.Number("M", 1);
  gemm.columns = reader.Number("N", 1);
  gemm.inner = reader.Number("K", 1);
  const auto read = [&](const char* name, GemmMatrix& matrix, int outer, int inner) {
    const int packed = matrix.transposed ? outer : inner;
    const int given = with_strides ? reader.Number(name, -kMaxElements) : -1;
    matrix.stride = given < 0 ? packed : given;
    if (matrix.stride < packed)
      reader.Fail("needs ", name, " to be negative or at least ", packed, ", not ", given);
  };
  read("strideA", gemm.left, gemm.rows, gemm.inner);
  read("strideB", gemm.right, gemm.columns, gemm.inner);
  read("strideC", gemm.result, gemm.rows, gemm.columns);
}

// ckProfiler's two backward ops give 0 and -1 opposite meanings.
int ReadParts(Reader& reader, Direction direction) {
  if (reader.Accept("all")) return kPowersOfTwoParts;
  if (reader.Accept("auto")) return kAutomaticParts;
  const int parts = reader.Number("splitk", -kMaxParts, kMaxParts);
  if (parts > 0) return parts;
  return parts == (direction == kBackwardWeight ? -1 : 0) ? kAutomaticParts : kPowersOfTwoParts;
}

void ReadProfilerJob(Reader& reader, Job& job) {
  const bool gemm = job.direction == kGemm;
  ReadType(reader, job);
  gemm ? ReadGemmLayout(reader, 3, job.gemm) : ReadConvolutionLayout(reader, job);
  if (job.direction == kForward) reader.Switch("index");
  job.verify = reader.Switch("verify");
  job.fills.fill(std::array{gemm ? Fill::kOnes : Fill::kZeros, Fill::kIntegers,
                            Fill::kDecimals}[reader.Number("init", 0, 2)]);
  job.log = reader.Switch("log");
  job.time = reader.Switch("time");
  if (gemm) {
    ReadGemmSizes(reader, /*with_strides=*/true, job.gemm);
    if (!reader.HasMore()) return;
    job.warm_ups = reader.Number("warmup", 0, kMaxRuns);
    job.runs = reader.Number("iterations", 1, kMaxRuns);
    return;
  }
  const int dimensions = reader.Number("ndim", 1, kSpatialAxes);
  job.convolution.groups = reader.Number("G", 1);
  ReadAxes(reader, dimensions, job.convolution);
  if (job.direction == kBackwardWeight || (job.direction == kBackwardData && reader.HasMore())) {
    job.parts = ReadParts(reader, job.direction);
  }
}

void ReadOlderJob(Reader& reader, Job& job) {
  using enum Fill;
  if (job.direction == kGemm) {
    ReadGemmLayout(reader, 7, job.gemm);
  } else {
    const int layout = reader.Number("layout", 0, 4);
    if (layout > 1) reader.Refuse("layout", layout, std::array{"CHWN", "NCHWc", "NHWCc"}[layout - 2]);
    job.channels_first = {layout == 0, layout == 0};
  }
  reader.Number("algo", 0, 7);
  job.verify = reader.Switch("verify");
  const int init = reader.Number("init", 0, 5);
  job.fills = {std::array{kZeros, kOnes, kOnes, kIntegers, kIntegers, kDecimals}[init],
               std::array{kZeros, kOnes, kIntegers, kOnes, kIntegers, kDecimals}[init]};
  job.log = reader.Switch("log");
  job.runs = reader.Number("repeat", 0, kMaxRuns);
  job.time = job.runs != 0;
  if (job.direction == kGemm) {
    ReadGemmSizes(reader, /*with_strides=*/false, job.gemm);
    reader.Number("M01", 0);
    reader.Number("N01", 0);
    return;
  }
  ReadAxes(reader, 2, job.convolution);
  if (job.direction == kBackwardWeight) {
    job.parts = reader.HasMore() ? reader.Number("kbatch", 1, kMaxParts) : kAutomaticParts;
  }
}

Words TakeOptions(Words& words) {
  Words options;
  for (const std::string& word : std::exchange(words, {}))
    (word.starts_with("--") ? options : words).push_back(word);
  return options;
}

absl::Status ApplyOption(const std::string& option, Job& job) {
  if (option == "--bias" || option == "--relu") {
    (option == "--bias" ? job.bias : job.relu) = true;
    if (job.written() != 2) return Invalid(option, " is only for forward convolutions and gemm");
    return job.bias && job.gemm.result.transposed ? Invalid("--bias needs C as MN") : absl::OkStatus();
  }
  if (!option.starts_with("--type=")) return Invalid("unknown option ", Quoted(option));
  if (!job.older_driver) return Invalid("--type is only for the older drivers, which have no type argument");
  const std::optional<Element> element = FindElement(option.substr(option.find('=') + 1));
  if (!element) return Invalid("--type must be one of f32|f16|bf16|fp8");
  if (element == kFp8 && job.written() != 2) return Invalid("fp8 is only for forward convolutions and gemm");
  job.convolution.element = job.result_element = *element;
  return absl::OkStatus();
}

absl::StatusOr<Job> ParseLine(Words line, Words head) {
  Words options = TakeOptions(head);
  for (std::string& option : TakeOptions(line)) options.push_back(std::move(option));
  if (!line.empty() && line[0].ends_with("ckProfiler")) line.erase(line.begin());
  if (!line.empty() && absl::ascii_isdigit(line[0][0])) {
    if (head.empty()) head = {NameOf(line.size() <= 6 ? kGemm : kForward)};
    const Form& form = *FindForm(head[0]);
    if (head.size() == 1) head = Split(absl::StrCat(form.op, " ", form.usual));
    const auto tail = head.begin() + std::min(std::ssize(head), 1 + std::ssize(Split(form.head)));
    head.insert(tail, line.begin(), line.end());
    line = head;
  }
  line.insert(line.end(), options.begin(), options.end());
  return ParseJob(line);
}

absl::Status UnknownOp(const Words& words) {
  std::string ops;
  for (const Form& form : kForms) absl::StrAppend(&ops, "  ", form.op, " ", form.head, " ", form.rest, "\n");
  return Invalid(words.empty() ? "the op is missing" : "unknown op " + Quoted(words[0]),
                 "\n\nThe ops and their arguments:\n", ops, "d4rctl profile --help says what they mean.");
}

}  // namespace

absl::StatusOr<Job> ParseJob(const Words& words) {
  Words arguments = words;
  const Words options = TakeOptions(arguments);
  const Form* form = arguments.empty() ? nullptr : FindForm(arguments[0]);
  if (form == nullptr) return UnknownOp(arguments);
  Job job = {.words = absl::StrJoin(words, " "), .direction = form->direction, .older_driver = form->older};
  Reader reader(*form, {arguments.begin() + 1, arguments.end()});
  form->older ? ReadOlderJob(reader, job) : ReadProfilerJob(reader, job);
  D4R_TRY(reader.Finish());
  for (const std::string& option : options) D4R_TRY(ApplyOption(option, job));
  D4R_TRY(CheckSizes(job));
  return job;
}

absl::StatusOr<std::vector<Job>> ReadSweep(const std::filesystem::path& file, const Words& head) {
  Words arguments = head;
  TakeOptions(arguments);
  if (!arguments.empty() && FindForm(arguments[0]) == nullptr) return UnknownOp(arguments);
  std::ifstream input(file, std::ios::binary);
  std::string text(kMaxSweepBytes + 1, '\0');
  text.resize(input.read(text.data(), std::ssize(text)).gcount());
  if (!input.is_open() || input.bad()) return absl::ErrnoToStatus(errno, "cannot read " + file.string());
  if (text.size() > kMaxSweepBytes) return Invalid(file.string(), " has over ", kMaxSweepBytes, " bytes");
  if (text.find('\0') != std::string::npos) return Invalid(file.string(), " is not UTF-8 text");
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');

  std::vector<Job> jobs;
  int number = 0;
  for (const absl::string_view line : absl::StrSplit(absl::StripPrefix(text, "\xef\xbb\xbf"), '\n')) {
    ++number;
    const std::pair<absl::string_view, absl::string_view> parts =
        absl::StrSplit(line, absl::MaxSplits('#', 1));
    if (Split(parts.first).empty()) continue;
    absl::StatusOr<Job> job = ParseLine(Split(parts.first), head);
    if (!job.ok()) return Invalid(file.string(), ":", number, ": ", job.status().message());
    job->label = absl::Utf8SafeCHexEscape(absl::StripAsciiWhitespace(parts.second));
    jobs.push_back(*std::move(job));
  }
  if (jobs.empty()) return Invalid(file.string(), " holds no shape");
  return jobs;
}

absl::StatusOr<std::vector<Job>> TuningJobs(const std::string& output) {
  const Words sides = absl::StrSplit(output, absl::ByAnyChar("xX"));
  const auto read = [&](int i, int& side) {
    return absl::SimpleAtoi(sides[i], &side) && side > 0 && side <= kMaxOutputSide;
  };
  Extent size;
  if (sides.size() != 2 || !read(0, size.width) || !read(1, size.height)) {
    return Invalid("--tune must be WIDTHxHEIGHT with sides from 1 to ", kMaxOutputSide, ", not ",
                   Quoted(output));
  }
  std::vector<Job> jobs;
  for (const e::Layer& layer : e::kLayers) {
    Extent grid = MakeSampling(size, size, 0, 0).tokens;
    for (int level = 0; level < layer.level; ++level) grid = Halved(grid);
    const Convolution convolution = ConvolutionOf(layer, grid);
    std::string shape = absl::StrCat("2 1 1 ", convolution.outputs, " ", convolution.inputs);
    using Axis = ConvolutionAxis;
    for (const auto field :
         {&Axis::filter, &Axis::input, &Axis::stride, &Axis::dilation, &Axis::left_pad, &Axis::right_pad}) {
      absl::StrAppend(&shape, " ", convolution.axis[1].*field, " ", convolution.axis[2].*field);
    }
    D4R_TRY_ASSIGN(jobs.emplace_back(), ParseLine(Split(shape + " --bias --relu"), {}));
    jobs.back().label = absl::StrCat("E ", layer.stage);
  }
  return jobs;
}

}  // namespace d4r::profile
