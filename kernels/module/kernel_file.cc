#include "kernels/module/kernel_file.h"

#include <elf.h>

#include <algorithm>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "kernels/module/abi.h"
#include "kernels/module/code_object.h"
#include "kernels/ops/op.h"

namespace d4r::module {
namespace {

struct Kind {
  std::string_view name;  // of a kernel, or what the names of several begin with
  size_t argument_bytes;
  uint32_t since = 1;  // the version of the ABI in which the op last changed
};

constexpr Kind kKinds[] = {{"fp8_c", sizeof(Fp8BlockOp)},       {"swin_c", sizeof(SwinOp)},
                           {"exposure", sizeof(ExposureOp), 2}, {"ingest", sizeof(IngestOp), 2},
                           {"alpha", sizeof(AlphaOp), 2},       {"front", sizeof(FrontOp), 2},
                           {"warp", sizeof(FrontOp), 2},        {"back", sizeof(BackOp), 2},
                           {"guides", sizeof(GuidesOp), 2},     {"embed", sizeof(EmbedOp), 2},
                           {"pool", sizeof(PoolOp), 2},         {"accumulate", sizeof(AccumulateOp), 2},
                           {"filter", sizeof(FilterOp), 2},     {"stem", sizeof(StemOp)},
                           {"max_pool", sizeof(MaxPoolOp)},     {"up_c", sizeof(UpOp)},
                           {"product_", sizeof(ProductOp)},     {"one_pass", sizeof(OnePassOp), 2},
                           {kPackingProbe, sizeof(Fp8ProbeOp)}};

template <typename... Parts>
absl::Status Unfit(const Parts&... parts) {
  return absl::FailedPreconditionError(absl::StrCat(parts...));
}

absl::Status CheckMachine(std::string_view backend, std::string_view code) {
  Elf64_Ehdr header;
  std::memcpy(&header, code.data(), sizeof header);
  const std::string_view own = header.e_machine == EM_AMDGPU ? "hip"
                               : header.e_machine == EM_CUDA ? "cuda"
                                                             : "cpu";
  if (own == backend) return absl::OkStatus();
  return Unfit("it holds code for the ", std::string(own), " back end, not for ", std::string(backend));
}

// Code from before the record was built with the compiler's default.
absl::Status CheckHalves(std::string_view code) {
  const absl::StatusOr<std::string_view> spelling = FindSymbol(code, kHalfSymbol);
  const bool true16 = spelling.ok() ? spelling->find('.') != std::string_view::npos
                                    : code.find("amdhsa--gfx11") != std::string_view::npos;
  if (!true16) return absl::OkStatus();
  return Unfit(spelling.ok() ? "it was" : "it may have been",
               " built in clang's true16 mode, which drops values; build it with `", kWithoutTrue16,
               "` and the headers of a new `d4rctl module new`");
}

}  // namespace

std::string ExtensionOf(std::string_view backend) {
  return backend == "hip" ? ".hsaco" : backend == "cuda" ? ".cubin" : ".so";
}

absl::Status CheckKernelFile(std::string_view backend, const std::string& kernel, std::string_view code) {
  if (absl::Status machine = CheckMachine(backend, code); !machine.ok()) return machine;
  const std::string_view symbol = FindSymbol(code, kAbiSymbol).value_or("");
  Abi abi = {};
  if (symbol.size() < sizeof abi) {
    return Unfit("it does not export ", kAbiSymbol, ", so it was not written for d4r's module ABI");
  }
  std::memcpy(&abi, symbol.data(), sizeof abi);
  if (abi.version > kAbiVersion)
    return Unfit("it has ABI version ", abi.version, ", and d4rd has ", kAbiVersion, "; update d4rd");
  const Kind* kind =
      std::ranges::find_if(kKinds, [&](const Kind& one) { return kernel.starts_with(one.name); });
  if (kind == std::end(kKinds)) return Unfit("no engine has a kernel of its name");
  if (abi.version < kind->since) {
    return Unfit(
        "it has ABI version ", abi.version, ", and the op of `", kernel, "` changed in version ", kind->since,
        "; rebuild it with this release's kernels/ folder in place of its copy, as the changelog says");
  }
  if (abi.argument_bytes != kind->argument_bytes) {
    return Unfit("it takes an op of ", abi.argument_bytes, " bytes, and the ABI's has ",
                 kind->argument_bytes);
  }
  return backend == "hip" ? CheckHalves(code) : absl::OkStatus();
}

}  // namespace d4r::module
