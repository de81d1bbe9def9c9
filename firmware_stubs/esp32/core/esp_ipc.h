// Calls on the other core. Each is refused when it is made.
#pragma once
#include "esp_err.h"
#include "refusal.h"

static inline esp_err_t esp_ipc_call(uint32_t core, SimHandler function, void *argument) SIM_REFUSES
static inline esp_err_t esp_ipc_call_blocking(uint32_t core, SimHandler function, void *argument) SIM_REFUSES
