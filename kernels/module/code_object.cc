#include "kernels/module/code_object.h"

#include <elf.h>

#include <cstring>
#include <fstream>

namespace d4r {
namespace {

constexpr size_t kMaxBytes = size_t{64} << 20;

bool Fits(const std::string& bytes, uint64_t offset, uint64_t size) {
  return offset <= bytes.size() && size <= bytes.size() - offset;
}

template <typename Entry, typename EntryFits>
bool TableFits(const std::string& bytes, uint64_t offset, uint64_t count, EntryFits entry_fits) {
  if (!Fits(bytes, offset, count * sizeof(Entry))) return false;
  for (uint64_t i = 0; i < count; ++i) {
    Entry entry;
    std::memcpy(&entry, bytes.data() + offset + i * sizeof entry, sizeof entry);
    if (!entry_fits(entry)) return false;
  }
  return true;
}

}  // namespace

absl::StatusOr<std::string> ReadCodeObject(const std::filesystem::path& path) {
  std::error_code error;
  const size_t size = std::filesystem::file_size(path, error);
  if (error) return absl::NotFoundError(error.message());
  if (size > kMaxBytes) return absl::DataLossError("larger than the limit of 64 MiB");
  std::string bytes(size, 0);
  if (!std::ifstream(path, std::ios::binary).read(bytes.data(), static_cast<std::streamsize>(size))) {
    return absl::DataLossError("cannot be read");
  }

  Elf64_Ehdr header;
  if (size < sizeof header || !bytes.starts_with(ELFMAG) || bytes[EI_CLASS] != ELFCLASS64) {
    return absl::DataLossError("not a 64-bit ELF code object");
  }
  std::memcpy(&header, bytes.data(), sizeof header);
  const auto section_fits = [&](const Elf64_Shdr& section) {
    // Vendors' own section types may describe memory that has no bytes in the file.
    return section.sh_type == SHT_NOBITS || section.sh_type >= SHT_LOPROC ||
           Fits(bytes, section.sh_offset, section.sh_size);
  };
  const auto segment_fits = [&](const Elf64_Phdr& segment) {
    return Fits(bytes, segment.p_offset, segment.p_filesz);
  };
  if (!TableFits<Elf64_Shdr>(bytes, header.e_shoff, header.e_shnum, section_fits) ||
      !TableFits<Elf64_Phdr>(bytes, header.e_phoff, header.e_phnum, segment_fits)) {
    return absl::DataLossError("cut short");
  }
  return bytes;
}

}  // namespace d4r
