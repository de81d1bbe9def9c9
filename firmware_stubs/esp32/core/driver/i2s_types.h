// The types and host calls that ESP-IDF's I2S drivers share.
#pragma once
#include <string.h>

#include "driver/gpio.h"
#include "refusal.h"

typedef enum { I2S_NUM_0, I2S_NUM_1, I2S_NUM_AUTO } i2s_port_t;
typedef enum { I2S_ROLE_MASTER, I2S_ROLE_SLAVE } i2s_role_t;
typedef enum { I2S_SLOT_MODE_MONO = 1, I2S_SLOT_MODE_STEREO } i2s_slot_mode_t;
typedef enum {
  I2S_DATA_BIT_WIDTH_8BIT = 8, I2S_DATA_BIT_WIDTH_16BIT = 16, I2S_DATA_BIT_WIDTH_24BIT = 24, I2S_DATA_BIT_WIDTH_32BIT = 32
} i2s_data_bit_width_t;
typedef enum {
  I2S_SLOT_BIT_WIDTH_AUTO, I2S_SLOT_BIT_WIDTH_8BIT = 8, I2S_SLOT_BIT_WIDTH_16BIT = 16, I2S_SLOT_BIT_WIDTH_24BIT = 24,
  I2S_SLOT_BIT_WIDTH_32BIT = 32
} i2s_slot_bit_width_t;
typedef struct i2s_channel_obj_t *i2s_chan_handle_t;

typedef enum { I2S_CLK_SRC_DEFAULT, I2S_CLK_SRC_PLL_160M = 0, I2S_CLK_SRC_XTAL, I2S_CLK_SRC_APLL } i2s_clock_src_t;
typedef enum {
  I2S_MCLK_MULTIPLE_DEFAULT, I2S_MCLK_MULTIPLE_128 = 128, I2S_MCLK_MULTIPLE_256 = 256, I2S_MCLK_MULTIPLE_384 = 384,
  I2S_MCLK_MULTIPLE_512 = 512
} i2s_mclk_multiple_t;

#ifdef __cplusplus
extern "C" {
#endif
SIM_IMPORT(i2s.open) int host_i2s_open(int port, bool sends, bool receives, bool is_master, int buffers, int frames);
SIM_IMPORT(i2s.close) esp_err_t host_i2s_close(i2s_chan_handle_t channel);
SIM_IMPORT(i2s.take_pin) bool host_i2s_take_pin(i2s_chan_handle_t channel, int pin, bool as_output);
SIM_IMPORT(i2s.set_rate) esp_err_t host_i2s_set_rate(i2s_chan_handle_t channel, uint32_t rate_hz);
SIM_IMPORT(i2s.set_frame) esp_err_t host_i2s_set_frame(i2s_chan_handle_t channel, int bits, int slots);
SIM_IMPORT(i2s.start) esp_err_t host_i2s_start(i2s_chan_handle_t channel);
SIM_IMPORT(i2s.stop) esp_err_t host_i2s_stop(i2s_chan_handle_t channel);
SIM_IMPORT(i2s.transfer) esp_err_t host_i2s_transfer(i2s_chan_handle_t channel, size_t size, size_t *moved, uint32_t timeout_ms);
#ifdef __cplusplus
}
#endif

// A handle is the channel's number on the host.
#define SIM_I2S_TX(port) ((i2s_chan_handle_t)(2 * (uintptr_t)(port) + 1))
#define SIM_I2S_RX(port) ((i2s_chan_handle_t)(2 * (uintptr_t)(port) + 2))
#define SIM_I2S_SENDS(channel) ((uintptr_t)(channel) % 2 == 1)

static inline esp_err_t sim_i2s_format(i2s_chan_handle_t channel, uint32_t rate_hz, int bits, int slots) {
  return host_i2s_set_rate(channel, rate_hz) ?: host_i2s_set_frame(channel, bits, slots);
}

static inline esp_err_t sim_i2s_pins(i2s_chan_handle_t channel, int mclk, int bclk, int ws, int dout, int din) {
  bool sends = SIM_I2S_SENDS(channel);
  bool are_usable = host_i2s_take_pin(channel, mclk, true) && host_i2s_take_pin(channel, bclk, false) &&
                    host_i2s_take_pin(channel, ws, false) && host_i2s_take_pin(channel, sends ? dout : din, sends);
  return are_usable ? ESP_OK : ESP_ERR_INVALID_ARG;
}

// `into` is null for writing.
static inline esp_err_t sim_i2s_transfer(i2s_chan_handle_t channel, void *into, size_t size, size_t *moved,
                                         uint32_t timeout_ms) {
  size_t count = 0;
  bool fits = SIM_I2S_SENDS(channel) == !into;
  esp_err_t error = fits ? host_i2s_transfer(channel, size, &count, timeout_ms) : ESP_ERR_INVALID_ARG;
  if (into) memset(into, 0, count);
  if (moved) *moved = count;
  return error;
}
