// Skips the laps of a loop that only waits.
//
// A lap that leaves memory and the loop's own variables as they were, while nothing happens on the host, is
// repeated exactly until a clock that it reads moves on. Only whole laps are skipped, so the program reads
// the same times afterwards. simulator/api_level/sketch/metering.py puts the calls of sim_lap in the loops.
#include "sim/kernel.h"

// A loop gets so many looks in a row. Then it is left alone, twice as long each time, up to 8 ms.
#define LOOKS_IN_A_ROW 5
#define SHORTEST_REST_NS 4096
#define MOST_RESTS 11
// The copy has no room for more.
#define MOST_COMPARED_PSRAM_BYTES (3 << 20)

typedef signed char Chunk __attribute__((vector_size(16), may_alias));

#define CHUNKS_A_STEP 16
#define STEP_BYTES (CHUNKS_A_STEP * sizeof(Chunk))

// Brings the copy of so many chunks up to date, and gives whether it was different.
__attribute__((target("simd128"), always_inline)) static inline bool copy_chunks(const Chunk *from, Chunk *copy, int count) {
  Chunk differences = {};
#pragma clang loop unroll(full)
  for (int each = 0; each < count; each++) differences |= from[each] ^ copy[each];
  if (!__builtin_wasm_any_true_v128(differences)) return false;
  for (int each = 0; each < count; each++) copy[each] = from[each];
  return true;
}

// Gives where the copy ends. No function here may have a variable on the stack, which would be compared too.
__attribute__((target("simd128"))) static Chunk *copy_range(uintptr_t start, uintptr_t end, Chunk *copy) {
  const Chunk *at = (Chunk *)(start & ~15);
  for (; (uintptr_t)at + STEP_BYTES <= end; at += CHUNKS_A_STEP, copy += CHUNKS_A_STEP) {
    if (copy_chunks(at, copy, CHUNKS_A_STEP)) sim.lap.changes++;
  }
  while ((uintptr_t)at < end) {
    if (copy_chunks(at++, copy++, 1)) sim.lap.changes++;
  }
  return copy;
}

// A task may have been given the address of another's variable, so all stacks count.
static bool is_memory_unchanged(void) {
  uint32_t changes = sim.lap.changes;
  Chunk *copy = copy_range(sim.variables_start, sim_heap_top(), (Chunk *)COPY_START);
  if (sim_psram_top() - PSRAM_START > MOST_COMPARED_PSRAM_BYTES) return sim.lap.changes++, false;
  copy = copy_range(PSRAM_START, sim_psram_top(), copy);
  EACH_TASK(task) copy = copy_range(task->stack_pointer, task->stack_top, copy);
  bool had_copy = sim.lap.has_copy;
  sim.lap.has_copy = true;
  return had_copy && changes == sim.lap.changes;
}

// Gives whether the lap that has just ended was quiet, and time could be saved.
static bool end_lap(bool has_same_variables) {
  SimLap *lap = &sim.lap;
  uint64_t lap_ns = sim.now_ns - lap->began_at_ns;
  bool repeats_quiet_lap = lap->read_clock_at_ns < lap->quiet_until_ns;
  if (!repeats_quiet_lap && !is_memory_unchanged()) has_same_variables = false;
  lap->quiet_until_ns = has_same_variables ? lap->clock_moves_at_ns : 0;
  return lap_ns && lap->quiet_until_ns > sim.now_ns + lap_ns && sim_skip(lap_ns, lap->quiet_until_ns);
}

// The loop keeps the result, and calls again when the time reaches it: at its next lap if it is negative. Its
// lowest byte counts the looks and the rests.
__attribute__((export_name("lap"))) int64_t sim_lap(int64_t kept, bool has_same_variables) {
  SimLap *lap = &sim.lap;
  uintptr_t pointer = sim_stack_pointer();
  int rests = kept & 15, looks = kept >> 4 & 15;
  bool is_whole = kept == lap->token && lap->epoch == sim.epoch && pointer == sim.current->stack_pointer;
  if (is_whole && end_lap(has_same_variables)) {
    rests = looks = 0;
    is_whole = kept == lap->token && lap->epoch == sim.epoch;
  } else if (++looks > LOOKS_IN_A_ROW) {
    return ((sim.now_ns + (SHORTEST_REST_NS << rests)) & ~255) | (rests + (rests < MOST_RESTS));
  }
  int64_t token = -(int64_t)++lap->serial * 256 | looks << 4 | rests;
  // A loop that counts must not take the place of a waiting one around it.
  if (!is_whole && !has_same_variables) return token;
  if (!is_whole) {
    lap->has_copy = false;
    lap->quiet_until_ns = 0;
  }
  sim.current->stack_pointer = pointer;
  lap->epoch = sim.epoch;
  lap->began_at_ns = sim.now_ns;
  lap->read_clock_at_ns = 0;
  lap->clock_moves_at_ns = SIM_FOREVER;
  return lap->token = token;
}

uint64_t sim_clock(uint64_t offset_ns, uint32_t step_ns) {
  uint64_t steps = (sim.now_ns + offset_ns) / step_ns;
  sim.lap.read_clock_at_ns = sim.now_ns;
  sim.lap.clock_moves_at_ns = sim_earlier(sim.lap.clock_moves_at_ns, (steps + 1) * step_ns - offset_ns);
  return steps;
}

uint64_t sim_now_ns(void) { return sim_clock(0, 1); }
