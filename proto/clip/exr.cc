#include "proto/clip/exr.h"

#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>
#include <ImfInputPart.h>
#include <ImfMultiPartInputFile.h>
#include <ImfOutputFile.h>
#include <ImfPartType.h>
#include <ImfRgbaFile.h>
#include <ImfStandardAttributes.h>
#include <ImfStdIO.h>
#include <ImfTestFile.h>
#include <ImfThreading.h>

#include <algorithm>
#include <cmath>
#include <exception>
#include <map>
#include <mutex>
#include <new>
#include <optional>
#include <system_error>
#include <thread>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "proto/clip/errors.h"

namespace d4r::clip {
namespace {

void ConfigureLibrary() {
  static std::once_flag once;
  std::call_once(once, [] {
    Imf::Header::setMaxImageSize(kMaxSide, kMaxSide);
    Imf::Header::setMaxTileSize(kMaxSide, kMaxSide);
    Imf::setGlobalThreadCount(static_cast<int>(std::min(std::thread::hardware_concurrency(), 8u)));
  });
}

Rectangle RectangleOf(const Imath::Box2i& box) {
  return {box.min.x, box.min.y, {box.max.x - box.min.x + 1, box.max.y - box.min.y + 1}};
}

Imath::Box2i BoxOf(const Rectangle& area) {
  return {{area.x, area.y}, {area.x + area.size.width - 1, area.y + area.size.height - 1}};
}

absl::Status Unreadable(const Path& path, absl::string_view detail) {
  return absl::DataLossError(absl::StrCat(path.string(), ": is cut short or damaged (", detail, ")"));
}

// The library's threads pass an exception on as text alone.
absl::Status Unreadable(const Path& path, const std::exception& error) {
  if (!absl::StrContains(error.what(), std::bad_alloc().what()) &&
      dynamic_cast<const std::system_error*>(&error) == nullptr) {
    return Unreadable(path, error.what());
  }
  return absl::ResourceExhaustedError(absl::StrCat(path.string(), ": cannot read it: out of memory"));
}

std::string TextOf(const Imf::Header& header, const char* attribute) {
  const auto* text = header.findTypedAttribute<Imf::StringAttribute>(attribute);
  return text == nullptr ? "" : text->value();
}

// Empty if what is stated cannot be used.
std::optional<Primaries> PrimariesOf(const Imf::Header& header) {
  if (Imf::hasChromaticities(header)) {
    const auto& [red, green, blue, white] = Imf::chromaticities(header);
    const Primaries stated = {red.x, red.y, green.x, green.y, blue.x, blue.y, white.x, white.y};
    return AreUsable(stated) ? std::optional(stated) : std::nullopt;
  }
  const std::string id = TextOf(header, "colorInteropID");
  return id.empty() || id == "data" || id == "unknown" ? kRec709 : PrimariesNamed(id);
}

// The layers of one part that are spelled so, whatever comes before the word: Blender puts the view layer
// there.
std::vector<ExrChannels> Match(const Imf::Header& header, int part, const Spelling& spelling) {
  std::map<std::string, ExrChannels> by_prefix;
  for (auto channel = header.channels().begin(); channel != header.channels().end(); ++channel) {
    const std::string name = absl::AsciiStrToLower(channel.name());
    const size_t dot = name.rfind('.');
    const std::string prefix = dot == std::string::npos ? "" : name.substr(0, dot);
    const std::string letter = name.substr(dot + 1);
    const size_t index = letter.size() == 1 ? spelling.letters.find(letter[0]) : std::string::npos;
    if (index == std::string::npos || prefix.substr(prefix.rfind('.') + 1) != spelling.layer) continue;
    ExrChannels& layer = by_prefix[prefix];
    layer.part = part;
    layer.window = RectangleOf(header.displayWindow());
    layer.stored = RectangleOf(header.dataWindow());
    layer.channels = static_cast<int>(spelling.letters.size());
    layer.names.resize(spelling.letters.size());
    layer.names[index] = channel.name();
    if (channel.channel().type != Imf::HALF) layer.precision = Precision::kFloat;
  }
  std::vector<ExrChannels> layers;
  for (auto& [prefix, layer] : by_prefix) {
    if (std::ranges::none_of(layer.names, &std::string::empty)) layers.push_back(std::move(layer));
  }
  return layers;
}

// Whether the layer of this channel also has one that ends so, in either letter case.
bool HasBeside(const Imf::Header& header, const std::string& channel, const char* ending) {
  const std::string prefix = channel.substr(0, channel.size() - 1);
  return header.channels().findChannel(prefix + ending) != nullptr ||
         header.channels().findChannel(prefix + absl::AsciiStrToLower(ending)) != nullptr;
}

// All that fit the best spelling that any fits.
std::vector<ExrChannels> BestMatches(const Imf::MultiPartInputFile& file, Layer layer) {
  std::vector<ExrChannels> found;
  for (const Spelling& spelling : SpellingsOf(layer)) {
    for (int part = 0; part < file.parts(); ++part) {
      const Imf::Header& header = file.header(part);
      for (ExrChannels& match : Match(header, part, spelling)) {
        if (IsColor(layer) && match.channels == 1) {
          if (HasBeside(header, match.names[0], "X")) continue;  // a vector's y is no luminance
          match.has_chroma =
              HasBeside(header, match.names[0], "RY") || HasBeside(header, match.names[0], "BY");
          match.channels = 3;
        }
        if (IsColor(layer)) match.primaries = PrimariesOf(header).value_or(kRec709);
        found.push_back(std::move(match));
      }
    }
    if (!found.empty()) break;
  }
  return found;
}

absl::Status CheckSampling(const Imf::Header& header, const ExrChannels& layer) {
  const auto is_sampled = [&](const std::string& name, int step) {
    const Imf::Channel* channel = header.channels().findChannel(name);
    return channel != nullptr && channel->xSampling == step && channel->ySampling == step;
  };
  for (const std::string& name : layer.names) {
    if (!is_sampled(name, 1)) return Invalid(name, " is subsampled; save it with a value for every pixel");
  }
  const std::string prefix = layer.names[0].substr(0, layer.names[0].size() - 1);
  if (!layer.has_chroma || (layer.part == 0 && is_sampled(prefix + "Y", 1) && is_sampled(prefix + "RY", 2) &&
                            is_sampled(prefix + "BY", 2))) {
    return absl::OkStatus();
  }
  return Invalid(
      "OpenEXR reads luminance and chroma only as Y, with RY and BY at every second pixel, in the ",
      "first part; save ", layer.names[0], "'s layer as R, G and B");
}

// Decodes the first and the last row, one of which is at the end of the part.
void TouchBothEnds(Imf::MultiPartInputFile& file, int part) {
  const Imf::Header& header = file.header(part);
  const Imath::Box2i window = header.dataWindow();
  const auto first = header.channels().begin();
  if (first == header.channels().end()) return;
  const int width = RectangleOf(window).size.width;
  std::vector<float> row(width);
  Imf::Slice slice = Imf::Slice::Make(Imf::FLOAT, row.data(), {window.min.x, 0}, width, 1, 0, 0,
                                      first.channel().xSampling, first.channel().ySampling);
  slice.yStride = 0;
  Imf::FrameBuffer buffer;
  buffer.insert(first.name(), slice);
  Imf::InputPart input(file, part);
  input.setFrameBuffer(buffer);
  input.readPixels(window.min.y);
  input.readPixels(window.max.y);
}

// Whole rows of the data window: those that `wanted` crosses. There may be none.
Rectangle RowsOf(const Rectangle& stored, const Rectangle& wanted) {
  const int top = std::max(stored.y, wanted.y);
  const int end = std::min(stored.y + stored.size.height, wanted.y + wanted.size.height);
  return {stored.x, top, {stored.size.width, std::max(end - top, 0)}};
}

// Only this class of the library reconstructs chroma.
void ReadLuminanceAndChroma(const Path& path, const std::string& luminance, const Rectangle& rows,
                            Picture& to) {
  Imf::RgbaInputFile file(path.c_str(), luminance.substr(0, std::max<size_t>(luminance.size(), 2) - 2));
  std::vector<Imf::Rgba> pixels(rows.size.pixels());
  const Imf::Slice slice = Imf::Slice::Make(Imf::HALF, pixels.data(), BoxOf(rows), sizeof(Imf::Rgba),
                                            sizeof(Imf::Rgba) * rows.size.width);
  file.setFrameBuffer(reinterpret_cast<Imf::Rgba*>(slice.base), 1, rows.size.width);
  file.readPixels(rows.y, rows.y + rows.size.height - 1);
  for (size_t i = 0; i < pixels.size(); ++i)
    std::ranges::copy(std::array<float, 3>{pixels[i].r, pixels[i].g, pixels[i].b}, &to.values[3 * i]);
}

void SpreadLuminance(Picture& color) {
  for (size_t i = 0; i < color.values.size(); i += 3)
    color.values[i + 1] = color.values[i + 2] = color.values[i];
}

// `picture` holds `rows`.
Picture Cut(Picture picture, const Rectangle& rows, const Rectangle& wanted) {
  if (rows == wanted) return picture;
  Picture cut(wanted.size, picture.channels);
  const int left = std::max(rows.x, wanted.x);
  const int width = std::min(rows.x + rows.size.width, wanted.x + wanted.size.width) - left;
  for (int y = 0; y < rows.size.height && width > 0; ++y) {
    std::copy_n(picture.At(left - rows.x, y), width * cut.channels,
                cut.At(left - wanted.x, rows.y + y - wanted.y));
  }
  return cut;
}

}  // namespace

bool IsExr(const Path& path) { return ReadableFileSize(path).ok() && Imf::isOpenExrFile(path.c_str()); }

struct ExrReader::File : Imf::MultiPartInputFile {
  using MultiPartInputFile::MultiPartInputFile;
};

ExrReader::ExrReader(Path path, std::unique_ptr<File> file)
    : path_(std::move(path)), file_(std::move(file)) {}
ExrReader::ExrReader(ExrReader&&) noexcept = default;
ExrReader::~ExrReader() = default;

absl::StatusOr<ExrReader> ExrReader::Open(const Path& path) {
  constexpr uint64_t kSignatureBytes = 8;
  D4R_TRY_ASSIGN(const uint64_t bytes, ReadableFileSize(path));
  if (bytes < kSignatureBytes) return Unreadable(path, absl::StrCat("it has ", bytes, " bytes"));
  if (!Imf::isOpenExrFile(path.c_str())) return Invalid(path.string(), ": is not an OpenEXR file");
  try {
    ConfigureLibrary();
    auto file = std::make_unique<File>(path.c_str());
    for (int part = 0; part < file->parts(); ++part) {
      const Imf::Header& header = file->header(part);
      if (header.hasType() && Imf::isDeepData(header.type())) {
        return Invalid(path.string(), ": is a deep image; save it as a flat one");
      }
      if (!file->partComplete(part)) return Unreadable(path, "some of its rows are missing");
      TouchBothEnds(*file, part);
    }
    return ExrReader(path, std::move(file));
  } catch (const std::exception& error) {
    return Unreadable(path, error);
  }
}

absl::StatusOr<ExrChannels> ExrReader::Find(Layer layer) const {
  std::vector<ExrChannels> found = BestMatches(*file_, layer);
  if (found.empty()) {
    return Invalid(path_.string(), ": a channel is missing: it needs ", ChannelsOf(layer), ", and has ",
                   ListChannels());
  }
  if (found.size() > 1) {
    return Invalid(path_.string(), ": both ", found[0].names[0], " and ", found[1].names[0],
                   " could be the layer of ", ChannelsOf(layer), "; save only one view layer");
  }
  D4R_TRY(At(path_.string(), CheckSampling(file_->header(found[0].part), found[0])));
  return std::move(found[0]);
}

bool ExrReader::Has(Layer layer) const { return !BestMatches(*file_, layer).empty(); }

absl::StatusOr<std::vector<Picture>> ExrReader::Read(const std::vector<ExrChannels>& layers, Size size) {
  const auto wanted_of = [&](const ExrChannels& layer) {
    return Rectangle{layer.window.x, layer.window.y, size};
  };
  std::vector<Picture> pictures;
  pictures.reserve(layers.size());
  try {
    // So that the layers of a part are decoded together.
    std::map<std::array<int, 3>, Imf::FrameBuffer> by_part_and_rows;
    for (const ExrChannels& layer : layers) {
      const Rectangle rows = RowsOf(layer.stored, wanted_of(layer));
      Picture& picture = pictures.emplace_back(rows.size, layer.channels);
      if (picture.values.empty()) continue;
      if (layer.has_chroma) {
        ReadLuminanceAndChroma(path_, layer.names[0], rows, picture);
        continue;
      }
      const size_t stride = picture.channels * sizeof(float);
      for (size_t c = 0; c < layer.names.size(); ++c) {
        by_part_and_rows[{layer.part, rows.y, rows.size.height}].insert(
            layer.names[c],
            Imf::Slice::Make(Imf::FLOAT, &picture.values[c], BoxOf(rows), stride, stride * rows.size.width));
      }
    }
    for (const auto& [place, buffer] : by_part_and_rows) {
      const auto [part, top, height] = place;
      Imf::InputPart input(*file_, part);
      input.setFrameBuffer(buffer);
      input.readPixels(top, top + height - 1);
    }
  } catch (const std::exception& error) {
    return Unreadable(path_, error);
  }
  for (size_t i = 0; i < layers.size(); ++i) {
    const ExrChannels& layer = layers[i];
    if (std::ssize(layer.names) < layer.channels && !layer.has_chroma) SpreadLuminance(pictures[i]);
    pictures[i] = Cut(std::move(pictures[i]), RowsOf(layer.stored, wanted_of(layer)), wanted_of(layer));
  }
  return pictures;
}

std::string ExrReader::Software() const {
  const std::string standard = TextOf(file_->header(0), "software");
  return standard.empty() ? TextOf(file_->header(0), "Software") : standard;
}

bool ExrReader::IsBlenders() const {
  return !TextOf(file_->header(0), "BlenderMultiChannel").empty() || absl::StartsWith(Software(), "Blender");
}

std::string ExrReader::ListChannels() const {
  constexpr size_t kMaxListed = 40;
  std::vector<std::string> names;
  for (int part = 0; part < file_->parts(); ++part) {
    const Imf::ChannelList& channels = file_->header(part).channels();
    for (auto channel = channels.begin(); channel != channels.end(); ++channel)
      names.emplace_back(channel.name());
  }
  if (names.size() > kMaxListed) {
    names.resize(kMaxListed);
    names.emplace_back("...");
  }
  return absl::StrJoin(names, ", ");
}

std::vector<std::string> ExrReader::Doubts() const {
  std::vector<std::string> doubts;
  for (int part = 0; part < file_->parts(); ++part) {
    if (PrimariesOf(file_->header(part))) continue;
    doubts.emplace_back(
        "its chromaticities or colorInteropID name no linear colours that d4r knows; Rec. 709 is assumed");
    break;
  }
  if (std::abs(file_->header(0).pixelAspectRatio() - 1) > 1e-3f)
    doubts.emplace_back("its pixels are not square, and results do not say so");
  return doubts;
}

absl::Status WriteExr(const Path& path, const std::vector<ExrLayer>& layers, const ExrOptions& options) {
  const Size size = layers.front().picture->size;
  // Encoded in memory, since OpenEXR hides the write errors that happen as it closes a file.
  Imf::StdOSStream stream;
  try {
    ConfigureLibrary();
    Imf::Header header(size.width, size.height);
    if (const Primaries& p = options.primaries; !AreSame(p, kRec709))
      Imf::addChromaticities(header, {{p[0], p[1]}, {p[2], p[3]}, {p[4], p[5]}, {p[6], p[7]}});
    if (!options.software.empty()) header.insert("software", Imf::StringAttribute(options.software));
    Imf::FrameBuffer buffer;
    std::vector<std::vector<half>> halves;
    for (const ExrLayer& layer : layers) {
      const std::vector<float>& values = layer.picture->values;
      const bool as_half = layer.precision == Precision::kHalf;
      const Imf::PixelType type = as_half ? Imf::HALF : Imf::FLOAT;
      const size_t bytes = as_half ? sizeof(half) : sizeof(float);
      const size_t stride = bytes * layer.picture->channels;
      const void* data = values.data();
      if (as_half) data = halves.emplace_back(values.begin(), values.end()).data();
      for (size_t c = 0; c < layer.names.size(); ++c) {
        header.channels().insert(layer.names[c], Imf::Channel(type));
        buffer.insert(layer.names[c], Imf::Slice::Make(type, static_cast<const char*>(data) + c * bytes,
                                                       header.dataWindow(), stride, stride * size.width));
      }
    }
    Imf::OutputFile file(stream, header);
    file.setFrameBuffer(buffer);
    file.writePixels(size.height);
  } catch (const std::exception& error) {
    return absl::InternalError(absl::StrCat(path.string(), ": cannot encode it: ", error.what()));
  }
  return WriteFile(path, stream.str(), options.readers);
}

}  // namespace d4r::clip
