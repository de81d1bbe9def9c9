#define SIM_ALL_VERSIONS
#include "Arduino.h"
#include "sim/callback.h"

struct timer_struct_t {
  bool is_used, is_running, is_armed, reloads;
  uint32_t divider, clock_hz;
  uint64_t count, counted_at_ns;  // What the counter was, and when.
  uint64_t alarm_count, reload_count;
  SimCallback handler;
  SimAlarm alarm;
};

namespace {
constexpr uint32_t SMALLEST_DIVIDER = 2, LARGEST_DIVIDER = 65536;
constexpr uint64_t SECOND_NS = 1000000000;
#if CONFIG_IDF_TARGET_ESP32
constexpr uint32_t CLOCKS_HZ[] = {APB_CLK_FREQ};
#else
constexpr uint32_t CLOCKS_HZ[] = {APB_CLK_FREQ, 40000000};
#endif
hw_timer_t timers[SOC_TIMER_GROUP_TOTAL_TIMERS];

// Changes to a timer must not be interrupted by its alarm. A null timer is the sketch's mistake.
class Change {
public:
  explicit Change(hw_timer_t *timer);
  ~Change();
  hw_timer_t *operator->() { return timer_; }

private:
  hw_timer_t *timer_;
};

hw_timer_t *checked(hw_timer_t *timer) {
  static hw_timer_t nowhere;
  if (timer) return timer;
  sim_warn("A timer call does nothing with a null timer: timerBegin failed, or was not called.");
  nowhere = {};
  nowhere.divider = nowhere.clock_hz = 1;
  return &nowhere;
}

uint64_t ticksIn(const hw_timer_t *timer, uint64_t duration_ns) {
  return (__uint128_t)duration_ns * timer->clock_hz / (timer->divider * SECOND_NS);
}

uint64_t durationOf(const hw_timer_t *timer, uint64_t ticks) {
  __uint128_t duration_ns = ((__uint128_t)ticks * timer->divider * SECOND_NS + timer->clock_hz - 1) / timer->clock_hz;
  return duration_ns < SIM_FOREVER / 2 ? duration_ns : SIM_FOREVER / 2;
}

uint64_t countOf(const hw_timer_t *timer) {
  return timer->count + (timer->is_running ? ticksIn(timer, sim_now_ns() - timer->counted_at_ns) : 0);
}

void setCount(hw_timer_t *timer, uint64_t count) {
  timer->count = count;
  timer->counted_at_ns = sim_now_ns();
}

void onAlarm(void *argument);

void schedule(hw_timer_t *timer) {
  if (!timer->is_used) return;
  if (!timer->is_running || !timer->is_armed) return sim_alarm_cancel(&timer->alarm);
  timer->alarm.handler = onAlarm;
  timer->alarm.argument = timer;
  bool is_ahead = timer->alarm_count > countOf(timer);
  sim_alarm_set(&timer->alarm, is_ahead ? timer->counted_at_ns + durationOf(timer, timer->alarm_count - timer->count)
                                        : sim_now_ns());
}

void onAlarm(void *argument) {
  auto *timer = (hw_timer_t *)argument;
  timer->is_armed = timer->reloads;
  if (timer->reloads) {
    // The hardware reloads on time, however late its interrupt runs.
    timer->count = timer->reload_count;
    timer->counted_at_ns = timer->alarm.at_ns;
    if (timer->alarm_count > timer->count) {
      uint64_t period_ns = durationOf(timer, timer->alarm_count - timer->count);
      timer->counted_at_ns += (sim_now_ns() - timer->counted_at_ns) / period_ns * period_ns;
    }
    schedule(timer);
  }
  timer->handler();
}

Change::Change(hw_timer_t *timer) : timer_(checked(timer)) { sim_enter_critical(); }

Change::~Change() {
  schedule(timer_);
  sim_exit_critical();
}

hw_timer_t *start(hw_timer_t *timer, uint32_t clock_hz, uint32_t divider) {
  sim_alarm_cancel(&timer->alarm);
  *timer = {};
  timer->is_used = timer->is_running = true;
  timer->clock_hz = clock_hz;
  timer->divider = divider;
  setCount(timer, 0);
  return timer;
}
}  // namespace

hw_timer_t *timerBegin(uint32_t frequency_hz) {
  for (uint32_t clock_hz : CLOCKS_HZ) {
    uint32_t divider = frequency_hz ? clock_hz / frequency_hz : 0;
    if (divider < SMALLEST_DIVIDER || divider > LARGEST_DIVIDER) continue;
    for (hw_timer_t &timer : timers) {
      if (!timer.is_used) return start(&timer, clock_hz, divider);
    }
    sim_warn("timerBegin failed: all %d hardware timers are in use.", SOC_TIMER_GROUP_TOTAL_TIMERS);
    return nullptr;
  }
  sim_warn("timerBegin failed: a timer cannot count at %u Hz. 1000000 is usual.", frequency_hz);
  return nullptr;
}

hw_timer_t *timerBegin(uint8_t number, uint16_t divider, bool counts_up) {
  if (!counts_up) sim_not_simulated("A timer that counts down");
  if (number < SOC_TIMER_GROUP_TOTAL_TIMERS && divider >= SMALLEST_DIVIDER) {
    return start(&timers[number], APB_CLK_FREQ, divider);
  }
  sim_warn("timerBegin failed: the timers are 0 to %d, and a divider is 2 or more.", SOC_TIMER_GROUP_TOTAL_TIMERS - 1);
  return nullptr;
}

void timerEnd(hw_timer_t *timer) {
  timerStop(timer);
  checked(timer)->is_used = false;
}

void timerStart(hw_timer_t *timer) {
  Change change(timer);
  if (!change->is_running) change->counted_at_ns = sim_now_ns();
  change->is_running = true;
}

void timerStop(hw_timer_t *timer) {
  Change change(timer);
  change->count = countOf(checked(timer));
  change->is_running = false;
}

void timerWrite(hw_timer_t *timer, uint64_t count) {
  Change change(timer);
  setCount(checked(timer), count);
}

void timerSetDivider(hw_timer_t *timer, uint16_t divider) {
  Change change(timer);
  setCount(checked(timer), countOf(checked(timer)));
  if (divider >= SMALLEST_DIVIDER) change->divider = divider;
}

void timerAlarm(hw_timer_t *timer, uint64_t count, bool reloads, uint64_t reload_count) {
  Change change(timer);
  timerAlarmWrite(timer, count, reloads);
  change->reload_count = reload_count;
  change->is_armed = true;
}

void timerAlarmWrite(hw_timer_t *timer, uint64_t count, bool reloads) {
  Change change(timer);
  change->alarm_count = count;
  change->reloads = reloads;
}

uint64_t timerRead(hw_timer_t *timer) { return countOf(checked(timer)); }
void timerRestart(hw_timer_t *timer) { timerWrite(timer, 0); }
uint64_t timerReadMicros(hw_timer_t *timer) { return durationOf(checked(timer), timerRead(timer)) / 1000; }
uint64_t timerReadMillis(hw_timer_t *timer) { return timerReadMicros(timer) / 1000; }
double timerReadSeconds(hw_timer_t *timer) { return durationOf(checked(timer), timerRead(timer)) / 1e9; }
uint32_t timerGetFrequency(hw_timer_t *timer) { return timer ? timer->clock_hz / timer->divider : 0; }

void timerAttachInterrupt(hw_timer_t *timer, void (*handler)()) { Change(checked(timer))->handler = handler; }
void timerAttachInterrupt(hw_timer_t *timer, void (*handler)(), bool) { timerAttachInterrupt(timer, handler); }
void timerDetachInterrupt(hw_timer_t *timer) { timerAttachInterrupt(timer, nullptr); }
void timerAttachInterruptArg(hw_timer_t *timer, void (*handler)(void *), void *argument) {
  Change(checked(timer))->handler = {handler, argument};
}

void timerAlarmEnable(hw_timer_t *timer) { Change(checked(timer))->is_armed = true; }
void timerAlarmDisable(hw_timer_t *timer) { Change(checked(timer))->is_armed = false; }
bool timerAlarmEnabled(hw_timer_t *timer) { return checked(timer)->is_armed; }
uint64_t timerAlarmRead(hw_timer_t *timer) { return checked(timer)->alarm_count; }
void timerSetAutoReload(hw_timer_t *timer, bool reloads) { checked(timer)->reloads = reloads; }
bool timerGetAutoReload(hw_timer_t *timer) { return checked(timer)->reloads; }
uint16_t timerGetDivider(hw_timer_t *timer) { return checked(timer)->divider; }
bool timerStarted(hw_timer_t *timer) { return checked(timer)->is_running; }
