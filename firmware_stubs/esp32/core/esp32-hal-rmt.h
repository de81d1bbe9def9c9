// The RMT peripheral, which sends and records timed pulses, and the RGB LED that it drives.
#pragma once
#include "sim/host.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { RMT_RX_MODE, RMT_TX_MODE } rmt_ch_dir_t;
typedef enum {
  RMT_MEM_NUM_BLOCKS_1 = 1,
  RMT_MEM_NUM_BLOCKS_2,
  RMT_MEM_NUM_BLOCKS_3,
  RMT_MEM_NUM_BLOCKS_4,
  RMT_MEM_64 = RMT_MEM_NUM_BLOCKS_1,
  RMT_MEM_128,
  RMT_MEM_192,
  RMT_MEM_256,
} rmt_reserve_memsize_t;
typedef union {
  struct {
    uint32_t duration0 : 15;
    uint32_t level0 : 1;
    uint32_t duration1 : 15;
    uint32_t level1 : 1;
  };
  uint32_t val;
} rmt_data_t;

#define RMT_WAIT_FOR_EVER UINT32_MAX
#define RMT_SYMBOLS_OF(symbols) (sizeof(symbols) / sizeof(rmt_data_t))

#if SIM_CORE_VERSION >= 3 || defined(SIM_ALL_VERSIONS)
bool rmtInit(int pin, rmt_ch_dir_t direction, rmt_reserve_memsize_t blocks, uint32_t frequency_hz);
bool rmtDeinit(int pin);
bool rmtSetEOT(int pin, uint8_t level);
bool rmtWrite(int pin, rmt_data_t *symbols, size_t count, uint32_t timeout_ms);
bool rmtWriteAsync(int pin, rmt_data_t *symbols, size_t count);
bool rmtTransmitCompleted(int pin);
bool rmtSetRxMaxThreshold(int pin, uint16_t idle_ticks);
bool rmtRead(int pin, rmt_data_t *symbols, size_t *count, uint32_t timeout_ms);
bool rmtReadAsync(int pin, rmt_data_t *symbols, size_t *count);
bool rmtReceiveCompleted(int pin);
bool rmtWriteLooping(int pin, rmt_data_t *symbols, size_t count) SIM_NOT_SIMULATED;
bool rmtSetCarrier(int pin, bool is_on, bool level, uint32_t frequency_hz, float duty) SIM_NOT_SIMULATED;
bool rmtSetRxMinThreshold(int pin, uint8_t ticks) SIM_NOT_SIMULATED;
#endif
void neopixelWrite(uint8_t pin, uint8_t red, uint8_t green, uint8_t blue);
#if SIM_CORE_VERSION >= 3
#define rgbLedWrite neopixelWrite
#endif

#if SIM_CORE_VERSION == 2 || defined(SIM_ALL_VERSIONS)
typedef struct rmt_obj_s rmt_obj_t;
float rmtSetTick(rmt_obj_t *rmt, float tick_ns);
bool rmtWriteBlocking(rmt_obj_t *rmt, rmt_data_t *symbols, size_t count);
#endif

#ifdef __cplusplus
}

extern "C++" {
#if SIM_CORE_VERSION == 2 || defined(SIM_ALL_VERSIONS)
rmt_obj_t *rmtInit(int pin, bool sends, rmt_reserve_memsize_t blocks);
bool rmtWrite(rmt_obj_t *rmt, rmt_data_t *symbols, size_t count);
bool rmtDeinit(rmt_obj_t *rmt);
#endif
}
#endif
