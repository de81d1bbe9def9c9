// ESP-IDF 5's I2S driver for PDM microphones.
#pragma once
#include "driver/i2s_common.h"

typedef enum { I2S_PDM_SLOT_RIGHT = 1, I2S_PDM_SLOT_LEFT, I2S_PDM_SLOT_BOTH } i2s_pdm_slot_mask_t;
typedef enum { I2S_PDM_DSR_8S, I2S_PDM_DSR_16S } i2s_pdm_dsr_t;

typedef struct {
  uint32_t sample_rate_hz;
  i2s_clock_src_t clk_src;
  i2s_mclk_multiple_t mclk_multiple;
  i2s_pdm_dsr_t dn_sample_mode;
  uint32_t bclk_div;
} i2s_pdm_rx_clk_config_t;

typedef struct {
  i2s_data_bit_width_t data_bit_width;
  i2s_slot_bit_width_t slot_bit_width;
  i2s_slot_mode_t slot_mode;
  i2s_pdm_slot_mask_t slot_mask;
} i2s_pdm_rx_slot_config_t;

typedef struct {
  gpio_num_t clk, din;
  struct {
    uint32_t clk_inv : 1;
  } invert_flags;
} i2s_pdm_rx_gpio_config_t;

typedef struct {
  i2s_pdm_rx_clk_config_t clk_cfg;
  i2s_pdm_rx_slot_config_t slot_cfg;
  i2s_pdm_rx_gpio_config_t gpio_cfg;
} i2s_pdm_rx_config_t;

#define I2S_PDM_RX_CLK_DEFAULT_CONFIG(rate_hz) {(uint32_t)(rate_hz), I2S_CLK_SRC_DEFAULT, I2S_MCLK_MULTIPLE_256}
#define I2S_PDM_RX_SLOT_DEFAULT_CONFIG(bits, mode) {bits, I2S_SLOT_BIT_WIDTH_AUTO, mode, I2S_PDM_SLOT_LEFT}

static inline esp_err_t i2s_channel_init_pdm_rx_mode(i2s_chan_handle_t channel, const i2s_pdm_rx_config_t *config) {
#if !CONFIG_IDF_TARGET_ESP32 && !CONFIG_IDF_TARGET_ESP32S3
  sim_not_simulated("A PDM microphone on this chip");
#endif
  // Only the first port has PDM.
  if (channel != SIM_I2S_RX(I2S_NUM_0)) return ESP_ERR_INVALID_ARG;
  const i2s_pdm_rx_slot_config_t *slot = &config->slot_cfg;
  return sim_i2s_format(channel, config->clk_cfg.sample_rate_hz, slot->data_bit_width, slot->slot_mode)
             ?: sim_i2s_pins(channel, -1, config->gpio_cfg.clk, -1, -1, config->gpio_cfg.din);
}
