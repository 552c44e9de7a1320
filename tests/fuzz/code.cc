// Files that hold code, or describe it.
#include <elf.h>
#include <lz4.h>
#include <zstd.h>

#include "absl/strings/str_cat.h"
#include "client/ctl/verbs/dll.h"
#include "client/cuda_bridge/fatbin.h"
#include "daemon/cache/digest.h"
#include "daemon/modules/gate/module_folder.h"
#include "daemon/modules/store/manifest.h"
#include "daemon/modules/store/native_kernel.h"
#include "kernels/module/abi.h"
#include "kernels/module/code_object.h"
#include "kernels/module/kernel_file.h"
#include "kernels/ops/op.h"
#include "proto/base/status.h"
#include "tests/fuzz/fuzzer.h"

namespace d4r::fuzz {
namespace {

// With one entry that is plain, one in LZ4 and one in zstd.
std::string Fatbin() {
  const std::string ptx = ".version 8.0\n.visible .entry back (.param .u64 a) {}\n.entry front() {}\n";
  std::string lz4(1000, 0);
  lz4.resize(LZ4_compress_default(ptx.data(), lz4.data(), ptx.size(), lz4.size()));
  std::string zstd(1000, 0);
  zstd.resize(ZSTD_compress(zstd.data(), zstd.size(), ptx.data(), ptx.size(), 1));
  std::string entries;
  for (const auto& [payload, flags] : {std::pair(ptx, 0U), {lz4, 0x2000}, {zstd, 0x8000}}) {
    const uint64_t header[] = {0x40'0101'0001, payload.size(), payload.size(), 0, 0, flags, 0, ptx.size()};
    entries += BytesOf(header) + payload;
  }
  return BytesOf(std::array<uint64_t, 2>{0x10'0001'ba55'ed50, entries.size()}) + entries;
}

// A Radeon's, with the kernel `back` and the symbols of both a module and a native kernel.
std::string CodeObject() {
  const std::pair<std::string, std::string> contents[] = {
      {"back", "code"},
      {"back_prep", "code"},
      {"back_post1", "code"},
      {"d4r_block_x", BytesOf(64)},
      {"d4r_prep_key_offset", BytesOf(8)},
      {module::kAbiSymbol, BytesOf(module::Abi{module::kAbiVersion, sizeof(BackOp)})}};
  std::string data;
  std::string names;
  std::string symbols;
  for (const auto& [name, bytes] : contents) {
    symbols += BytesOf(Elf64_Sym{
        .st_name = static_cast<uint32_t>(names.size()), .st_value = data.size(), .st_size = bytes.size()});
    names += name + '\0';
    data += bytes;
  }
  std::string body = BytesOf(Elf64_Phdr{.p_filesz = sizeof(Elf64_Ehdr)});
  std::string sections;
  for (const auto& [type, bytes] :
       {std::pair<uint32_t, std::string>(SHT_PROGBITS, data), {SHT_STRTAB, names}, {SHT_SYMTAB, symbols}}) {
    sections += BytesOf(Elf64_Shdr{.sh_type = type,
                                   .sh_offset = sizeof(Elf64_Ehdr) + body.size(),
                                   .sh_size = bytes.size(),
                                   .sh_link = 1});
    body += bytes;
  }
  const Elf64_Ehdr header = {.e_ident = {ELFMAG0, 'E', 'L', 'F', ELFCLASS64},
                             .e_machine = EM_AMDGPU,
                             .e_phoff = sizeof header,
                             .e_shoff = sizeof header + body.size(),
                             .e_phnum = 1,
                             .e_shnum = 3};
  return BytesOf(header) + body + sections;
}

absl::Status ReadFatbin(std::string_view input) {
  d4r_error error;
  const auto read_all = [](const char* text, size_t bytes, void* /*context*/) { d4r_ptx_hash(text, bytes); };
  const size_t bytes = d4r_read_fatbin(input.data(), input.size(), read_all, nullptr, &error);
  Require(bytes <= input.size(), "a fatbin ends inside its input");
  return bytes > 0 ? absl::OkStatus() : absl::InvalidArgumentError(error.message);
}

const Fuzzer fatbin("fatbin", [] { return Inputs{Fatbin()}; }, ReadFatbin);

Inputs DllSeeds() {
  std::string windows = "MZ" + std::string(126, 0);
  windows[0x3c] = 0x40;  // where its header is
  windows[0x46] = 1;     // its sections
  return {windows + Fatbin(), CodeObject() + Fatbin() + Fatbin()};
}

absl::Status ReadDll(std::string_view input) {
  D4R_TRY_ASSIGN(const ctl::Dll dll, ctl::ReadDll(Put("game.dll", input)));
  return dll.kernels.empty() ? absl::NotFoundError("it has no kernel") : absl::OkStatus();
}

const Fuzzer dll("dll", DllSeeds, ReadDll);

Inputs ManifestSeeds() { return {"\xef\xbb\xbf# a comment\r\nback 00000000000000aB\nfront\t12\n"}; }

absl::Status ReadManifest(std::string_view input) {
  D4R_TRY_ASSIGN(const Manifest manifest, Manifest::Read(Put(kManifestName, input)));
  Require(!manifest.Authorise("back", {}).ok(), "a module with no PTX gets no kernel");
  return manifest.Authorise("back", std::array<uint64_t, 1>{0xab});
}

const Fuzzer manifest("manifest", ManifestSeeds, ReadManifest);

absl::Status ReadCode(std::string_view input) {
  const std::string_view symbol = FindSymbol(input, "back").value_or(input);
  Require(symbol.begin() >= input.begin() && symbol.end() <= input.end(), "a symbol lies inside the file");
  D4R_TRY_ASSIGN(const NativeKernel kernel, NativeKernel::Read(Put("back.hsaco", input)));
  return module::CheckKernelFile("hip", "back", kernel.code);
}

const Fuzzer code_object("code_object", [] { return Inputs{CodeObject()}; }, ReadCode);

Inputs BuildInfoSeeds() {
  Put("module/back.hsaco", CodeObject());
  const std::string kernel = absl::StrCat(R"({"Algorithm": "SHA256", "Path": "C:\\a\\back.hsaco", "Hash": ")",
                                          Sha256(CodeObject()), "\"}");
  const std::string heading = R"({"architecture": "gfx1201", "family": "M", "numerics": "e4m3", )";
  std::string wide = "\xff\xfe";
  for (const char letter : absl::StrCat(heading, R"("modules": )", kernel, "}")) wide += {letter, 0};
  return {absl::StrCat(heading, R"("hardwarePacking": true, "modules": [)", kernel, "]} // end"), wide};
}

absl::Status ReadBuildInfo(std::string_view input) {
  D4R_TRY_ASSIGN(const ModuleFolder folder,
                 ReadModuleFolder(Put("module/build-info.json", input).parent_path(),
                                  {.backend = "hip", .target = "gfx1201"}));
  Require(folder.kernels == Inputs{"back"}, "it has only the kernel that exists, once");
  return absl::OkStatus();
}

const Fuzzer build_info("build_info", BuildInfoSeeds, ReadBuildInfo);

}  // namespace
}  // namespace d4r::fuzz
