// The GPIO matrix, which is not simulated.
#pragma once
#include "refusal.h"
#include "rom/ets_sys.h"

#ifdef __cplusplus
extern "C" {
#endif

static inline void esp_rom_gpio_connect_out_signal(uint32_t pin, uint32_t signal, bool inverts, bool inverts_enable)
    SIM_REFUSES
static inline void esp_rom_gpio_connect_in_signal(uint32_t pin, uint32_t signal, bool inverts) SIM_REFUSES

#ifdef __cplusplus
}
#endif
