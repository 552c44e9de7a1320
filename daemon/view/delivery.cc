#include "daemon/view/delivery.h"

#include <sys/rseq.h>

#include <cstring>

#include "proto/base/status.h"

namespace d4r {
namespace {

absl::Status CheckWanted(const d4r_ring_words& words, uint32_t frame) {
  return d4r_word_reached(&words.abandoned, frame) ? absl::CancelledError("the client gave the frame up")
                                                   : absl::OkStatus();
}

// Returns whether all was copied. A thread may be halted for any time between a check and a copy, so the two
// are a restartable sequence, as in rseq(2): the kernel resumes an interrupted one at the check.
bool CopyUnlessReached(void* to, const void* from, size_t bytes, const uint32_t& word, uint32_t value) {
#if defined(__x86_64__)
  asm volatile(
      "  .pushsection .data.rel.ro, \"aw\"\n"
      "  .balign 32\n"
      "0: .quad 0, 2f, 3f - 2f, 1f\n"  // a struct rseq_cs: no flags, the start, the length, where to resume
      "  .popsection\n"
      "  jmp 1f\n"
      "  .long %c[signature]\n"
      "1: leaq 0b(%%rip), %%rax\n"
      "  movq %%rax, %%fs:(%[sequence])\n"
      "2: cmpl %[value], (%[word])\n"
      "  jns 3f\n"
      "  rep movsb\n"  // its registers keep the progress
      "3:"
      : "+&D"(to), "+&S"(from), "+&c"(bytes)
      : [word] "r"(&word), [value] "r"(value), [signature] "i"(RSEQ_SIG),
        [sequence] "r"(__rseq_offset + offsetof(rseq, rseq_cs))
      : "rax", "cc", "memory");
  return bytes == 0;
#else
  if (d4r_word_reached(&word, value)) return false;
  std::memcpy(to, from, bytes);
  return true;
#endif
}

}  // namespace

absl::Status Claim(d4r_ring_words& words, uint32_t frame) {
  D4R_TRY(CheckWanted(words, frame));  // or an ended session could displace the next one's claim
  d4r_word_announce(&words.claimed, frame);
  return CheckWanted(words, frame);
}

void Delivery::Run() const {
  if (!Claim(*words, frame).ok()) return;
  for (size_t row = 0; row < region.rows; ++row) {
    const size_t start = region.start + row * region.pitch;
    if (!CopyUnlessReached(to + start, from + start, region.row_bytes, words->abandoned, frame)) return;
  }
}

absl::Status RevocableStream::Run(const Op& op) {
  D4R_TRY(CheckWanted(words_, frame_));
  return inner().Run(op);
}

absl::Status RevocableStream::RunWith(const LoadedKernel& kernel, const Op& op) {
  D4R_TRY(CheckWanted(words_, frame_));
  return inner().RunWith(kernel, op);
}

absl::Status RevocableStream::CopyRows(DeviceAddress to, size_t to_pitch, DeviceAddress from,
                                       size_t from_pitch, size_t row_bytes, size_t rows) {
  D4R_TRY(CheckWanted(words_, frame_));
  return inner().CopyRows(to, to_pitch, from, from_pitch, row_bytes, rows);
}

}  // namespace d4r
