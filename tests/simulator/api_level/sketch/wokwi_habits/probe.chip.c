// Inverts IN, doubles a byte over I2C, and shows `level` on AO. Two levels are faults.
#include <stdio.h>
#include <stdlib.h>

#include "wokwi-api.h"

static pin_t out, analog;
static uint32_t level;

static void invert(void *unused, pin_t pin, uint32_t value) { pin_write(out, !value); }
static bool keep(void *kept, uint8_t byte) { return *(uint8_t *)kept = byte, true; }
static uint8_t doubled(void *kept) { return 2 * *(uint8_t *)kept; }

static void measure(void *unused) {
  if (attr_read(level) == 1) abort();
  if (attr_read(level) == 2) while (true) continue;
  pin_dac_write(analog, attr_read_float(level) / 20);
}

void chip_init(void) {
  printf("starting\n");
  out = pin_init("OUT", OUTPUT_HIGH);
  analog = pin_init("AO", ANALOG);
  level = attr_init("level", 0);
  pin_watch(pin_init("IN", INPUT), &(pin_watch_config_t){.edge = BOTH, .pin_change = invert});
  timer_start(timer_init(&(timer_config_t){.callback = measure}), 10000, true);
  i2c_init(&(i2c_config_t){.address = 0x30, .user_data = malloc(1), .read = doubled, .write = keep,
                           .sda = pin_init("SDA", INPUT), .scl = pin_init("SCL", INPUT)});
}
