// The task watchdog. When it panics, the run ends with a report.
#pragma once

#include "esp_err.h"
#include "freertos/task.h"

typedef struct {
  uint32_t timeout_ms;
  uint32_t idle_core_mask;
  bool trigger_panic;
} esp_task_wdt_config_t;

#ifdef __cplusplus
extern "C" {
#endif

// The runtime, which is in C, defines these for both versions.
#if SIM_CORE_VERSION >= 3 || !defined(__cplusplus)
esp_err_t esp_task_wdt_init(const esp_task_wdt_config_t *config);
esp_err_t esp_task_wdt_reconfigure(const esp_task_wdt_config_t *config);
#endif
esp_err_t esp_task_wdt_deinit(void);
esp_err_t esp_task_wdt_add(TaskHandle_t task);
esp_err_t esp_task_wdt_delete(TaskHandle_t task);
esp_err_t esp_task_wdt_status(TaskHandle_t task);
esp_err_t esp_task_wdt_reset(void);
esp_err_t sim_task_wdt_set(uint32_t timeout_s, bool panic);

#ifdef __cplusplus
}

#if SIM_CORE_VERSION == 2
inline esp_err_t esp_task_wdt_init(uint32_t timeout_s, bool panic) { return sim_task_wdt_set(timeout_s, panic); }
#endif
#endif
