#define SIM_ALL_VERSIONS
#include "Arduino.h"
#include "rmt_host.h"

extern "C" {
SIM_IMPORT(rmt.send) bool host_rmt_send(int pin, const void *symbols, size_t size);
SIM_IMPORT(rmt.record) bool host_rmt_record(int pin, void *symbols, size_t *count);
SIM_IMPORT(rmt.is_done) bool host_rmt_is_done(int pin);
}

static bool waitFor(int pin, uint32_t timeout_ms) {
  return host_rmt_wait(pin, timeout_ms == RMT_WAIT_FOR_EVER ? SIM_FOREVER : timeout_ms * 1000000ull);
}

bool rmtInit(int pin, rmt_ch_dir_t direction, rmt_reserve_memsize_t, uint32_t frequency_hz) {
  return host_rmt_open(pin, direction == RMT_TX_MODE, frequency_hz);
}

bool rmtDeinit(int pin) { return host_rmt_close(pin); }
bool rmtSetEOT(int pin, uint8_t level) { return host_rmt_set_idle(pin, true, level != 0); }
bool rmtSetRxMaxThreshold(int pin, uint16_t idle_ticks) { return host_rmt_set_idle(pin, false, idle_ticks); }
bool rmtReadAsync(int pin, rmt_data_t *symbols, size_t *count) { return host_rmt_record(pin, symbols, count); }
bool rmtReceiveCompleted(int pin) { return rmtTransmitCompleted(pin); }
bool rmtTransmitCompleted(int pin) { return host_rmt_is_done(pin); }

bool rmtWriteAsync(int pin, rmt_data_t *symbols, size_t count) {
  return host_rmt_send(pin, symbols, count * sizeof *symbols);
}

bool rmtWrite(int pin, rmt_data_t *symbols, size_t count, uint32_t timeout_ms) {
  return rmtWriteAsync(pin, symbols, count) && waitFor(pin, timeout_ms);
}

bool rmtRead(int pin, rmt_data_t *symbols, size_t *count, uint32_t timeout_ms) {
  return rmtReadAsync(pin, symbols, count) && waitFor(pin, timeout_ms);
}

void neopixelWrite(uint8_t pin, uint8_t red, uint8_t green, uint8_t blue) {
#ifdef RGB_BUILTIN
  if (pin == RGB_BUILTIN) pin -= SOC_GPIO_PIN_COUNT;
#endif
  // A WS2812 takes green first, and tells its bits by their high times.
  constexpr uint32_t TICKS_HZ = 10000000, LONG_TICKS = 8, SHORT_TICKS = 4, LATCH_US = 60;
  uint32_t bits = green << 16 | red << 8 | blue;
  rmt_data_t symbols[24];
  for (int place = 0; place < 24; place++) {
    bool is_set = bits >> (23 - place) & 1;
    symbols[place] = {{is_set ? LONG_TICKS : SHORT_TICKS, HIGH, is_set ? SHORT_TICKS : LONG_TICKS, LOW}};
  }
  if (!host_rmt_open(pin, true, TICKS_HZ)) return;
  delayMicroseconds(LATCH_US);
  rmtWrite(pin, symbols, 24, RMT_WAIT_FOR_EVER);
}

// Version 2's handle is the pin's number plus 1.

static int pinOf(rmt_obj_t *rmt) { return (int)rmt - 1; }

rmt_obj_t *rmtInit(int pin, bool sends, rmt_reserve_memsize_t) {
  if (!sends) sim_not_simulated("Recording with the RMT calls of version 2");
  return host_rmt_open(pin, true, 1000000) ? (rmt_obj_t *)(pin + 1) : nullptr;
}

float rmtSetTick(rmt_obj_t *rmt, float tick_ns) {
  constexpr float CLOCK_NS = 1e9f / APB_CLK_FREQ;
  int divider = constrain((int)(tick_ns / CLOCK_NS), 1, 256);
  return host_rmt_open(pinOf(rmt), true, APB_CLK_FREQ / divider) ? divider * CLOCK_NS : 0;
}

bool rmtWrite(rmt_obj_t *rmt, rmt_data_t *symbols, size_t count) { return rmtWriteAsync(pinOf(rmt), symbols, count); }
bool rmtDeinit(rmt_obj_t *rmt) { return rmtDeinit(pinOf(rmt)); }

bool rmtWriteBlocking(rmt_obj_t *rmt, rmt_data_t *symbols, size_t count) {
  return rmtWrite(pinOf(rmt), symbols, count, RMT_WAIT_FOR_EVER);
}
