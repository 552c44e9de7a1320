#include "tests/support/wave_model/block.h"

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <memory>
#include <new>
#include <utility>
#include <vector>

#include "tests/support/wave_model/fault.h"
#include "tests/support/wave_model/fiber.h"

namespace d4r::model {
namespace {

constexpr int kLanes = 32;
constexpr std::align_val_t kSharedAlignment{1024};

struct Rendezvous {
  int arrived = 0;
  int round = 0;
};

struct Wave {
  Rendezvous rendezvous;
  LaneMessage messages[2][kLanes];  // two rounds, since a lane may be one ahead
};

struct Thread {
  const Rendezvous* waits_at = nullptr;
  int waits_in_round = 0;
  bool met_barrier = false;
  bool done = false;
};

struct Block {
  int index, count;
  const std::function<void()>& body;
  Fault fault;
  std::byte* shared;
  std::deque<Fiber>& fibers;
  std::vector<Thread> threads;
  std::vector<Wave> waves;
  std::array<Rendezvous, 16> barriers = {};
  int running = 0;
  bool progressed = false;
};

// The usual model costs a call at each use, which AddressSanitizer intercepts.
[[gnu::tls_model("initial-exec")]] thread_local Block* block = nullptr;

void Meet(Rendezvous& rendezvous, int threads) {
  block->progressed = true;
  if (++rendezvous.arrived == threads) {
    rendezvous = {0, rendezvous.round + 1};
    return;
  }
  Thread& thread = block->threads[block->running];
  thread.waits_at = &rendezvous;
  thread.waits_in_round = rendezvous.round;
  Yield();
}

// A fiber is the same thread of one block after another.
[[noreturn]] void FiberMain() {
  while (true) {
    block->body();
    block->threads[block->running].done = true;
    block->progressed = true;
    Yield();
  }
}

// Returns whether any lane got further.
bool StepWave(Block& state, int wave) {
  state.progressed = false;
  for (state.running = wave * kLanes; state.running < (wave + 1) * kLanes; ++state.running) {
    Thread& thread = state.threads[state.running];
    if (thread.done || (thread.waits_at != nullptr && thread.waits_at->round == thread.waits_in_round))
      continue;
    thread.waits_at = nullptr;
    state.fibers[state.running].Resume();
  }
  return state.progressed;
}

}  // namespace

void RunBlock(int index, int count, int threads, size_t shared_bytes, const std::function<void()>& body) {
  static const Fault kFault = ChosenFault();
  thread_local std::deque<Fiber> fibers;
  while (std::cmp_less(fibers.size(), threads)) fibers.emplace_back(FiberMain);
  // An allocation of its own, so that AddressSanitizer guards its ends.
  if (kFault == Fault::kShortMemory) shared_bytes /= 2;
  auto* shared = static_cast<std::byte*>(::operator new(shared_bytes, kSharedAlignment));
  std::memset(shared, 0xff, shared_bytes);

  Block state = {index,
                 count,
                 body,
                 kFault,
                 shared,
                 fibers,
                 std::vector<Thread>(threads),
                 std::vector<Wave>(threads / kLanes)};
  block = &state;
  for (bool progressed = true; progressed;) {
    progressed = false;
    for (int wave = 0; wave < threads / kLanes; ++wave) {
      while (StepWave(state, wave)) progressed = true;
    }
  }
  block = nullptr;
  ::operator delete(shared, kSharedAlignment);
  for (const Thread& thread : state.threads) {
    if (thread.done) continue;
    std::fputs("wave model: the block is deadlocked\n", stderr);
    std::abort();
  }
}

int ThreadIndex() { return block->running; }
int BlockIndex() { return block->index; }
int BlockCount() { return block->count; }
std::byte* SharedBytes() { return block->shared; }
void Yield() { block->fibers[block->running].Suspend(); }

void Barrier(int id, int threads) {
  const bool first = !std::exchange(block->threads[block->running].met_barrier, true);
  if (first && block->fault == Fault::kMissingBarrier) return;
  Meet(block->barriers.at(id), threads != 0 ? threads : static_cast<int>(block->threads.size()));
}

const LaneMessage* ExchangeInWave(const void* message, size_t bytes) {
  Wave& wave = block->waves[block->running / kLanes];
  LaneMessage* messages = wave.messages[wave.rendezvous.round % 2];
  int lane = block->running % kLanes;
  // Only the matrix instructions exchange more than a register.
  if (block->fault == Fault::kWrongLayout && bytes > sizeof(float)) lane ^= 1;
  std::memcpy(messages[lane], message, bytes);
  Meet(wave.rendezvous, kLanes);
  return messages;
}

}  // namespace d4r::model
