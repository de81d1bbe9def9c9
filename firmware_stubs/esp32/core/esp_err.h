// ESP-IDF's error codes.
#pragma once

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

#include "sim/host.h"

typedef int esp_err_t;

#define ESP_OK 0
#define ESP_FAIL -1
#define ESP_ERR_NO_MEM 0x101
#define ESP_ERR_INVALID_ARG 0x102
#define ESP_ERR_INVALID_STATE 0x103
#define ESP_ERR_INVALID_SIZE 0x104
#define ESP_ERR_NOT_FOUND 0x105
#define ESP_ERR_NOT_SUPPORTED 0x106
#define ESP_ERR_TIMEOUT 0x107
#define ESP_ERR_INVALID_RESPONSE 0x108
#define ESP_ERR_INVALID_CRC 0x109
#define ESP_ERR_INVALID_VERSION 0x10a
#define ESP_ERR_INVALID_MAC 0x10b
#define ESP_ERR_NOT_FINISHED 0x10c

#ifdef __cplusplus
extern "C" {
#endif

const char *esp_err_to_name(esp_err_t code);
esp_err_t sim_log_failure(esp_err_t code, const char *expression);

#ifdef __cplusplus
}
#endif

#define ESP_ERROR_CHECK(call)                                                                   \
  do {                                                                                          \
    esp_err_t checked_ = (call);                                                                \
    if (checked_) sim_crash("ESP_ERROR_CHECK failed: %s gave %s.", #call, esp_err_to_name(checked_)); \
  } while (0)
#define ESP_ERROR_CHECK_WITHOUT_ABORT(call) sim_log_failure(call, #call)
