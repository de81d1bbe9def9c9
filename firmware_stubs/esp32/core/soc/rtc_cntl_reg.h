// The brownout detector's register, which sketches write 0 to. The supply never sags here, so that does nothing.
#pragma once
#include "sdkconfig.h"
#include "soc/soc.h"

#if CONFIG_IDF_TARGET_ESP32
#define RTC_CNTL_BROWN_OUT_REG 0x3FF480D4
#elif CONFIG_IDF_TARGET_ESP32S2
#define RTC_CNTL_BROWN_OUT_REG 0x3F4080E4
#elif CONFIG_IDF_TARGET_ESP32S3
#define RTC_CNTL_BROWN_OUT_REG 0x600080E8
#else
#define RTC_CNTL_BROWN_OUT_REG 0x600080D8
#endif
