// The processor's clock.
#pragma once
#include "refusal.h"

#ifdef __cplusplus
extern "C" {
#endif

bool setCpuFrequencyMhz(uint32_t frequency_mhz);
uint32_t getCpuFrequencyMhz(void);
uint32_t getXtalFrequencyMhz(void);
uint32_t getApbFrequency(void);
unsigned sim_cycle_count(void);
#define cpu_hal_get_cycle_count sim_cycle_count
static inline float temperatureRead(void) SIM_REFUSES

#ifdef __cplusplus
}
#endif
