// ESP-IDF's macros that log a failure and leave the function. The GOTO forms set its variable `ret`.
#pragma once
#include "esp_err.h"
#include "esp_log.h"
#include "soc/soc.h"

#define SIM_ON_FAILURE(code, leave, ...) \
  do {                                   \
    esp_err_t failure_ = (code);         \
    if (failure_ != ESP_OK) {            \
      ESP_LOGE(__VA_ARGS__);             \
      leave;                             \
    }                                    \
  } while (0)
#define SIM_ON_FALSE(holds, leave, ...) SIM_ON_FAILURE((holds) ? ESP_OK : ESP_FAIL, leave, __VA_ARGS__)

#define ESP_RETURN_ON_ERROR(call, ...) SIM_ON_FAILURE(call, return failure_, __VA_ARGS__)
#define ESP_RETURN_ON_FALSE(holds, code, ...) SIM_ON_FALSE(holds, return code, __VA_ARGS__)
#define ESP_GOTO_ON_ERROR(call, label, ...) SIM_ON_FAILURE(call, ret = failure_; goto label, __VA_ARGS__)
#define ESP_GOTO_ON_FALSE(holds, code, label, ...) SIM_ON_FALSE(holds, ret = code; goto label, __VA_ARGS__)
