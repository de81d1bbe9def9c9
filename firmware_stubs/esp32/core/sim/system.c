// Restarts, sizes and random numbers.
#include "esp_system.h"
#include "sim/kernel.h"

SIM_IMPORT(kernel.restart) __attribute__((noreturn)) void host_restart(void);
SIM_IMPORT(kernel.reset_reason) int host_reset_reason(void);
SIM_IMPORT(kernel.fill_random) void host_fill_random(void *buffer, size_t size);

uint32_t sim_psram_bytes(void) { return sim.psram_bytes; }
uint32_t sim_app_bytes(void) { return sim.app_bytes; }

void esp_restart(void) { host_restart(); }
esp_reset_reason_t esp_reset_reason(void) { return host_reset_reason(); }
__attribute__((weak)) void esp_fill_random(void *buffer, size_t size) { host_fill_random(buffer, size); }

__attribute__((weak)) uint32_t esp_random(void) {
  static uint32_t numbers[64], left;
  if (!left) {
    host_fill_random(numbers, sizeof numbers);
    left = 64;
  }
  return numbers[--left];
}

int __imported_wasi_snapshot_preview1_random_get(void *buffer, size_t size) { return esp_fill_random(buffer, size), 0; }
