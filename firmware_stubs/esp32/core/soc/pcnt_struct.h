// The pulse counter's status registers, which interrupt handlers read. The host writes them.
#pragma once
#include <stdint.h>

#include "soc/soc.h"
#include "soc/soc_caps.h"

typedef struct {
  struct {
    uint32_t val;
  } int_st;
  union {
#if CONFIG_IDF_TARGET_ESP32
    struct {
      uint32_t : 2, thres1_lat : 1, thres0_lat : 1, l_lim_lat : 1, h_lim_lat : 1, zero_lat : 1;
    };
#else
    struct {
      uint32_t : 2, cnt_thr_thres1_lat_un : 1, cnt_thr_thres0_lat_un : 1, cnt_thr_l_lim_lat_un : 1,
          cnt_thr_h_lim_lat_un : 1, cnt_thr_zero_lat_un : 1;
    };
#endif
    uint32_t val;
  } status_unit[SOC_PCNT_UNITS_PER_GROUP];
} pcnt_dev_t;

__attribute__((weak)) volatile pcnt_dev_t PCNT;
