// The ROM's GPIO calls.
#pragma once
#include "driver/gpio.h"
#include "esp_rom_gpio.h"
#include "rmt_host.h"

#define SIG_GPIO_OUT_IDX 256

// It can only give a pin back from the RMT.
static inline void gpio_matrix_out(uint32_t pin, uint32_t signal, bool inverts, bool inverts_enable) {
  if (signal != SIG_GPIO_OUT_IDX || inverts || inverts_enable) sim_not_simulated("gpio_matrix_out for a peripheral");
  if (host_rmt_close(pin)) gpio_set_direction((gpio_num_t)pin, GPIO_MODE_OUTPUT);
}
