// Handlers for the interrupts of peripherals. Only the RMT's is simulated.
#pragma once
#include "driver/gpio.h"
#include "rom/gpio.h"

#define ESP_INTR_FLAG_LEVEL2 (1 << 2)
#define ESP_INTR_FLAG_LEVEL3 (1 << 3)
enum { ETS_RMT_INTR_SOURCE = 47 };
typedef SimHandler intr_handler_t, *intr_handle_t;

__attribute__((weak)) SimHandler sim_rmt_handler;
__attribute__((weak)) void *sim_rmt_argument;

static inline esp_err_t esp_intr_alloc(int source, int flags, intr_handler_t handler, void *argument, intr_handle_t *handle) {
  if (source != ETS_RMT_INTR_SOURCE) sim_not_simulated("esp_intr_alloc for this source");
  sim_rmt_handler = handler;
  sim_rmt_argument = argument;
  if (handle) *handle = &sim_rmt_handler;
  return ESP_OK;
}
