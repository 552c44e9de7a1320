#include "engines/model/weight_file.h"

#include <algorithm>
#include <cstring>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "kernels/base/scalar.h"
#include "nlohmann/json.hpp"
#include "proto/base/status.h"
#include "proto/files/files.h"

namespace d4r {
namespace {

constexpr size_t kMaxHeaderBytes = size_t{4} << 20;

std::string Quote(const std::string& text) {
  return absl::StrCat("\"", absl::CHexEscape(text.substr(0, 80)), "\"");
}

}  // namespace

absl::StatusOr<WeightFile> WeightFile::Open(const std::filesystem::path& path, std::string_view engine) {
  WeightFile file;
  file.path_ = path;
  D4R_TRY_ASSIGN(file.bytes_, ReadFile(path, kMaxWeightFileBytes));
  try {
    D4R_TRY(file.ParseHeader());
  } catch (const nlohmann::json::exception& error) {
    return file.Fault(
        absl::StrCat("the header is not that of a safetensors file: ", absl::CHexEscape(error.what())));
  }
  if (!engine.empty() && file.engine_ != engine) return file.WrongEngine(engine);
  return file;
}

absl::Status WeightFile::WrongEngine(std::string_view wanted) const {
  return Fault(absl::StrCat("holds engine ", Quote(engine_), ", not ", std::string(wanted)));
}

absl::Status WeightFile::Fill(const std::string& stage, Network& network) const {
  absl::Status status;
  network.ForEachTensor(
      [&](const std::string& name, const std::vector<int>& shape, std::vector<float>& values) {
        status.Update(Read(stage.empty() ? name : absl::StrCat(stage, ".", name), shape, values));
      });
  return status;
}

absl::Status WeightFile::Fill(const std::string& name, Linear& layer) const {
  D4R_TRY(Read(name + ".weight", {layer.outputs, layer.inputs}, layer.weight));
  return Read(name + ".bias", {layer.outputs}, layer.bias);
}

absl::Status WeightFile::ParseHeader() {
  uint64_t header_bytes = 0;
  if (bytes_.size() < sizeof header_bytes) return Fault("cut short before its header");
  std::memcpy(&header_bytes, bytes_.data(), sizeof header_bytes);
  if (header_bytes > kMaxHeaderBytes) return Fault("not a safetensors file");
  const size_t data = sizeof header_bytes + header_bytes;
  if (data > bytes_.size()) return Fault("cut short inside its header");
  const auto header = nlohmann::json::parse(bytes_.data() + sizeof header_bytes, bytes_.data() + data);

  const auto metadata = header.find("__metadata__");
  if (metadata != header.end() && metadata->contains("d4r_checkpoint")) {
    return Fault("a checkpoint of training, not weights; those lie beside it, named after their engine");
  }
  if (metadata == header.end() || !metadata->contains("d4r_format")) {
    return Fault("not d4r weights: the metadata has no d4r_format");
  }
  if (const std::string format = metadata->at("d4r_format"); format != absl::StrCat(kWeightFormatVersion)) {
    return Fault(absl::StrCat("d4r_format is ", Quote(format), " and this release reads ",
                              kWeightFormatVersion, "; update d4r"));
  }
  engine_ = metadata->value("engine", "");

  for (const auto& [name, entry] : header.items()) {
    if (name == "__metadata__") continue;
    const std::string type = entry.at("dtype");
    if (type != "F16" && type != "F32") {
      return Fault(absl::StrCat("tensor ", Quote(name), " is ", Quote(type), ", not F16 or F32"));
    }
    const size_t begin = entry.at("data_offsets").at(0);
    const size_t end = entry.at("data_offsets").at(1);
    if (begin > end || end > bytes_.size() - data) return Fault("cut short inside tensor " + Quote(name));
    tensors_[name] = {entry.at("shape"), type == "F16" ? 2U : 4U, data + begin, data + end};
  }
  return absl::OkStatus();
}

absl::Status WeightFile::Read(const std::string& name, const std::vector<int>& shape,
                              std::vector<float>& values) const {
  const auto found = tensors_.find(name);
  if (found == tensors_.end()) return Fault(absl::StrCat("tensor ", name, " is missing"));
  const Tensor& tensor = found->second;
  if (!std::ranges::equal(tensor.shape, shape)) {
    return Fault(absl::StrCat("tensor ", name, " has shape [", absl::StrJoin(tensor.shape, ", "), "], not [",
                              absl::StrJoin(shape, ", "), "]"));
  }
  if (tensor.end - tensor.begin != values.size() * tensor.element_bytes) {
    return Fault(absl::StrCat("the bytes of tensor ", name, " disagree with its shape"));
  }
  const char* next = bytes_.data() + tensor.begin;
  for (float& value : values) {
    uint32_t bits = 0;
    std::memcpy(&bits, next, tensor.element_bytes);
    next += tensor.element_bytes;
    value = tensor.element_bytes == 2 ? HalfToFloat(static_cast<uint16_t>(bits)) : BitCast<float>(bits);
    if (!(Abs(value) <= kLargestHalf)) {
      return Fault(absl::StrCat("tensor ", name, " holds a value that is not finite in f16"));
    }
  }
  return absl::OkStatus();
}

absl::Status WeightFile::Fault(const std::string& cause) const {
  return absl::DataLossError(absl::StrCat(path_.string(), ": ", cause));
}

}  // namespace d4r
