// ESP-IDF 5's I2S driver in its standard mode.
#pragma once
#include "driver/i2s_common.h"

typedef enum { I2S_STD_SLOT_LEFT = 1, I2S_STD_SLOT_RIGHT, I2S_STD_SLOT_BOTH } i2s_std_slot_mask_t;

typedef struct {
  uint32_t sample_rate_hz;
  i2s_clock_src_t clk_src;
  uint32_t ext_clk_freq_hz;
  i2s_mclk_multiple_t mclk_multiple;
} i2s_std_clk_config_t;

typedef struct {
  i2s_data_bit_width_t data_bit_width;
  i2s_slot_bit_width_t slot_bit_width;
  i2s_slot_mode_t slot_mode;
  i2s_std_slot_mask_t slot_mask;
  uint32_t ws_width;
  bool ws_pol, bit_shift, msb_right, left_align, big_endian, bit_order_lsb;
} i2s_std_slot_config_t;

typedef struct {
  gpio_num_t mclk, bclk, ws, dout, din;
  struct {
    uint32_t mclk_inv : 1, bclk_inv : 1, ws_inv : 1;
  } invert_flags;
} i2s_std_gpio_config_t;

typedef struct {
  i2s_std_clk_config_t clk_cfg;
  i2s_std_slot_config_t slot_cfg;
  i2s_std_gpio_config_t gpio_cfg;
} i2s_std_config_t;

#define I2S_STD_CLK_DEFAULT_CONFIG(rate_hz) {(uint32_t)(rate_hz), I2S_CLK_SRC_DEFAULT, 0, I2S_MCLK_MULTIPLE_256}
#define I2S_STD_PHILIPS_SLOT_DEFAULT_CONFIG(bits, mode) {bits, I2S_SLOT_BIT_WIDTH_AUTO, mode, I2S_STD_SLOT_BOTH}
#define I2S_STD_MSB_SLOT_DEFAULT_CONFIG I2S_STD_PHILIPS_SLOT_DEFAULT_CONFIG
#define I2S_STD_PCM_SLOT_DEFAULT_CONFIG I2S_STD_PHILIPS_SLOT_DEFAULT_CONFIG

static inline esp_err_t i2s_channel_reconfig_std_clock(i2s_chan_handle_t channel, const i2s_std_clk_config_t *clock) {
  return host_i2s_set_rate(channel, clock->sample_rate_hz);
}
static inline esp_err_t i2s_channel_reconfig_std_slot(i2s_chan_handle_t channel, const i2s_std_slot_config_t *slot) {
  return host_i2s_set_frame(channel, slot->data_bit_width, slot->slot_mode);
}
static inline esp_err_t i2s_channel_reconfig_std_gpio(i2s_chan_handle_t channel, const i2s_std_gpio_config_t *pins) {
  return sim_i2s_pins(channel, pins->mclk, pins->bclk, pins->ws, pins->dout, pins->din);
}
static inline esp_err_t i2s_channel_init_std_mode(i2s_chan_handle_t channel, const i2s_std_config_t *config) {
  return i2s_channel_reconfig_std_clock(channel, &config->clk_cfg)
             ?: i2s_channel_reconfig_std_slot(channel, &config->slot_cfg)
             ?: i2s_channel_reconfig_std_gpio(channel, &config->gpio_cfg);
}
