// Runs one block of a GPU kernel on the host. Each thread is a fiber that runs until it must wait for others,
// so a wave gets as far ahead of the rest as its barriers allow.
#pragma once

#include <cstddef>
#include <functional>

namespace d4r::model {

inline constexpr size_t kSharedBytes = 227 << 10;
inline constexpr size_t kLaneMessageBytes = 128;

// Shared memory starts as NaN. Aborts on a deadlock.
void RunBlock(int index, int count, int threads, size_t shared_bytes, const std::function<void()>& body);

// For the running fiber, to which they are constants.
[[gnu::const]] int ThreadIndex();
[[gnu::const]] int BlockIndex();
[[gnu::const]] int BlockCount();
[[gnu::const]] std::byte* SharedBytes();
// Lets other threads run; the caller must be waiting for one of them.
void Yield();
// `threads` 0: the whole block.
void Barrier(int id, int threads);

using LaneMessage = std::byte[kLaneMessageBytes];
// All 32 lanes of a wave call this together. Returns each one's message, valid until the caller's next
// exchange.
const LaneMessage* ExchangeInWave(const void* message, size_t bytes);

// What each lane of the wave passed to Exchange.
template <typename T>
struct Lanes {
  const T& operator[](size_t lane) const { return *reinterpret_cast<const T*>(messages[lane]); }
  const LaneMessage* messages;
};

template <typename T>
Lanes<T> Exchange(const T& mine) {
  static_assert(sizeof mine <= kLaneMessageBytes);
  return {ExchangeInWave(&mine, sizeof mine)};
}

}  // namespace d4r::model
