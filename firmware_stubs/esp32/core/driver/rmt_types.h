// The types of ESP-IDF 5's RMT driver.
#pragma once
#include "driver/gpio.h"

#ifdef __cplusplus
extern "C" {
#endif

#if SIM_CORE_VERSION == 2 && !defined(SIM_ALL_VERSIONS)
#error "driver/rmt_types.h is only in version 3 of the ESP32 core, and this build is for version 2"
#endif

typedef struct rmt_channel_t *rmt_channel_handle_t;
typedef struct rmt_encoder_t rmt_encoder_t, *rmt_encoder_handle_t;
typedef enum { RMT_CLK_SRC_APB = 4, RMT_CLK_SRC_DEFAULT = RMT_CLK_SRC_APB } rmt_clock_source_t;

typedef union {
  struct {
    uint16_t duration0 : 15;
    uint16_t level0 : 1;
    uint16_t duration1 : 15;
    uint16_t level1 : 1;
  };
  uint32_t val;
} rmt_symbol_word_t;

#ifdef __cplusplus
}
#endif
