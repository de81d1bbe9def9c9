// The channels of ESP-IDF 5's I2S driver.
#pragma once
#include "driver/i2s_types.h"

typedef struct {
  i2s_port_t id;
  i2s_role_t role;
  uint32_t dma_desc_num, dma_frame_num;
  union {
    bool auto_clear, auto_clear_after_cb;
  };
  bool auto_clear_before_cb, allow_pd;
  int intr_priority;
} i2s_chan_config_t;

#define I2S_GPIO_UNUSED GPIO_NUM_NC
#define I2S_CHANNEL_DEFAULT_CONFIG(port, role) {port, role, 6, 240}

static inline esp_err_t i2s_new_channel(const i2s_chan_config_t *config, i2s_chan_handle_t *tx, i2s_chan_handle_t *rx) {
  if (!config || !(tx || rx) || config->dma_desc_num < 2 || !config->dma_frame_num) return ESP_ERR_INVALID_ARG;
  int port = host_i2s_open(config->id, tx, rx, config->role == I2S_ROLE_MASTER, config->dma_desc_num, config->dma_frame_num);
  if (port < 0) return ESP_ERR_NOT_FOUND;
  if (tx) *tx = SIM_I2S_TX(port);
  if (rx) *rx = SIM_I2S_RX(port);
  return ESP_OK;
}
static inline esp_err_t i2s_del_channel(i2s_chan_handle_t channel) { return host_i2s_close(channel); }
static inline esp_err_t i2s_channel_enable(i2s_chan_handle_t channel) { return host_i2s_start(channel); }
static inline esp_err_t i2s_channel_disable(i2s_chan_handle_t channel) { return host_i2s_stop(channel); }
static inline esp_err_t i2s_channel_read(i2s_chan_handle_t channel, void *data, size_t room, size_t *size,
                                         uint32_t timeout_ms) {
  return data ? sim_i2s_transfer(channel, data, room, size, timeout_ms) : ESP_ERR_INVALID_ARG;
}
static inline esp_err_t i2s_channel_write(i2s_chan_handle_t channel, const void *data, size_t size, size_t *written,
                                          uint32_t timeout_ms) {
  return sim_i2s_transfer(channel, NULL, size, written, timeout_ms);
}
