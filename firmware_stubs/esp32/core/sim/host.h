// What the core and the bundled libraries have of the simulator: host calls, time, waiting and interrupts.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// SIM_IMPORT(gpio.read) int host_gpio_read(int pin);  is the method `read` in simulator/api_level/sketch/api/gpio.py.
#define SIM_IMPORT(name) __attribute__((import_module("sim"), import_name(#name)))

// On a declaration of the real API that has no definition here: a use is a build error that says so.
#define SIM_NOT_SIMULATED __attribute__((unavailable("not simulated")))

#define SIM_FOREVER UINT64_MAX

// Time since this boot. Reading it is no host call. A loop that reads it is not skipped.
uint64_t sim_now_ns(void);

// Keeps the processor busy. Interrupts fire, and other tasks preempt.
void sim_spend_ns(uint64_t duration_ns);

// Blocks this task until sim_now_ns() reaches `until_ns`.
void sim_sleep_until(uint64_t until_ns);

// Blocks this task until the host has news (`time.notify()`), or until `until_ns`, when it gives false.
// Any news ends it, so look again for what you wait for. In an interrupt it keeps the processor busy.
bool sim_wait_news(uint64_t until_ns);

// (sim_now_ns() + offset_ns) / step_ns. A loop that only waits is skipped to the next step.
uint64_t sim_clock(uint64_t offset_ns, uint32_t step_ns);

// A host call's answer, kept until something happens on the host. The method must be marked @query.
//   static SimAnswer status;  return SIM_POLL(status, host_wifi_status());
typedef struct {
  uint32_t epoch;
  int32_t value;
} SimAnswer;
uint32_t sim_epoch(void);
#define SIM_KEPT(answer, call) \
  ((answer).epoch == sim_epoch() ? (answer).value : ((answer).value = (call), (answer).epoch = sim_epoch(), (answer).value))
// A function that costs no time. Whether an answer is kept depends on how the run is cut up, which must not show.
#define SIM_TIMELESS __attribute__((noinline, no_sanitize("coverage")))
#define SIM_POLL(answer, call) [&]() SIM_TIMELESS { return SIM_KEPT(answer, call); }()

// Digital pins. They cost no time, and often no host call.
void sim_write_pin(unsigned pin, bool level);
void sim_write_pins(uint64_t pins, uint64_t levels);
int sim_read_pin(unsigned pin);

// Runs in interrupt context. The host raises one with `boot.interrupt(handler, argument)`.
typedef void (*SimHandler)(void *argument);

// A timer interrupt that needs no host call. Set `handler` and `argument`, and zero the rest.
typedef struct SimAlarm {
  SimHandler handler;
  void *argument;
  uint64_t at_ns;
  struct SimAlarm *next;
} SimAlarm;
// It fires once. Setting it again moves it, and its handler may do so.
void sim_alarm_set(SimAlarm *alarm, uint64_t at_ns);
void sim_alarm_cancel(SimAlarm *alarm);

bool sim_in_interrupt(void);

// The sizes of PSRAM and of the program's partition.
uint32_t sim_psram_bytes(void);
uint32_t sim_app_bytes(void);

// Counts so many bytes of this task's stack, which the call in progress would take on the chip.
void sim_use_stack(size_t bytes);

// Holds off interrupts and other tasks. They nest.
void sim_enter_critical(void);
void sim_exit_critical(void);

// These end the run, and the report has the source lines of the calls that led here.
void sim_crash(const char *format, ...) __attribute__((noreturn, format(printf, 1, 2)));
// For what shows only at run time, such as a mode. `what` is followed by " is not simulated."
void sim_not_simulated(const char *what) __attribute__((noreturn));

// Tells the user once, with the source line, and goes on.
void sim_warn(const char *format, ...) __attribute__((format(printf, 1, 2)));

// Writes to UART0, as printf does.
void sim_console_write(const void *data, size_t size);

#ifdef __cplusplus
}
#endif
