// Symbols are gathered on the host, since the chip needs no memory for a whole transmission.
#define SIM_ALL_VERSIONS
#include "driver/rmt_tx.h"

#include <stdlib.h>

#include "rmt_host.h"

extern "C" {
SIM_IMPORT(rmt_encoders.add_bytes)
void host_rmt_add_bytes(int pin, const void *data, size_t size, uint32_t zero, uint32_t one, bool is_msb_first);
}

struct rmt_channel_t {
  bool is_used, is_enabled;
  int pin;
};

namespace {
constexpr int TX_CHANNELS = SOC_RMT_TX_CANDIDATES_PER_GROUP;
rmt_channel_t channels[TX_CHANNELS];

struct Encoder : rmt_encoder_t {
  rmt_bytes_encoder_config_t config;
};

size_t encodeBytes(rmt_encoder_t *encoder, rmt_channel_t *channel, const void *data, size_t size,
                   rmt_encode_state_t *state) {
  auto &config = static_cast<Encoder *>(encoder)->config;
  host_rmt_add_bytes(channel->pin, data, size, config.bit0.val, config.bit1.val, config.flags.msb_first);
  *state = RMT_ENCODING_COMPLETE;
  return 8 * size;
}

size_t copySymbols(rmt_encoder_t *, rmt_channel_t *channel, const void *data, size_t size, rmt_encode_state_t *state) {
  size_t count = size / sizeof(rmt_symbol_word_t);
  host_rmt_add_symbols(channel->pin, data, count * sizeof(rmt_symbol_word_t));
  *state = RMT_ENCODING_COMPLETE;
  return count;
}

esp_err_t newEncoder(decltype(rmt_encoder_t::encode) encode, rmt_bytes_encoder_config_t config, rmt_encoder_t **made) {
  auto *encoder = (Encoder *)malloc(sizeof(Encoder));
  if (!encoder) return ESP_ERR_NO_MEM;
  auto reset = [](rmt_encoder_t *) { return ESP_OK; };
  auto destroy = [](rmt_encoder_t *old) { return free(old), ESP_OK; };
  *encoder = {{encode, reset, destroy}, config};
  *made = encoder;
  return ESP_OK;
}

esp_err_t setEnabled(rmt_channel_t *channel, bool is_enabled) {
  if (!channel) return ESP_ERR_INVALID_ARG;
  if (channel->is_enabled == is_enabled) return ESP_ERR_INVALID_STATE;
  channel->is_enabled = is_enabled;
  return ESP_OK;
}
}  // namespace

esp_err_t rmt_new_bytes_encoder(const rmt_bytes_encoder_config_t *config, rmt_encoder_t **encoder) {
  return config && encoder ? newEncoder(encodeBytes, *config, encoder) : ESP_ERR_INVALID_ARG;
}

esp_err_t rmt_new_copy_encoder(const rmt_copy_encoder_config_t *config, rmt_encoder_t **encoder) {
  return config && encoder ? newEncoder(copySymbols, {}, encoder) : ESP_ERR_INVALID_ARG;
}

esp_err_t rmt_encoder_reset(rmt_encoder_t *encoder) { return encoder ? encoder->reset(encoder) : ESP_ERR_INVALID_ARG; }
esp_err_t rmt_del_encoder(rmt_encoder_t *encoder) { return encoder ? encoder->del(encoder) : ESP_ERR_INVALID_ARG; }
esp_err_t rmt_enable(rmt_channel_t *channel) { return setEnabled(channel, true); }
esp_err_t rmt_disable(rmt_channel_t *channel) { return setEnabled(channel, false); }

esp_err_t rmt_new_tx_channel(const rmt_tx_channel_config_t *config, rmt_channel_t **made) {
  if (!config || !made || !config->trans_queue_depth) return ESP_ERR_INVALID_ARG;
  if (config->flags.invert_out || config->flags.io_od_mode) sim_not_simulated("An inverted or open-drain RMT output");
#if !CONFIG_IDF_TARGET_ESP32S3
  if (config->flags.with_dma) return ESP_ERR_NOT_SUPPORTED;
#endif
  for (rmt_channel_t &channel : channels) {
    if (channel.is_used) continue;
    if (!host_rmt_open(config->gpio_num, true, config->resolution_hz)) return ESP_ERR_INVALID_ARG;
    channel = {true, false, config->gpio_num};
    *made = &channel;
    return ESP_OK;
  }
  sim_warn("rmt_new_tx_channel failed: all %d of this chip's sending channels are in use.", TX_CHANNELS);
  return ESP_ERR_NOT_FOUND;
}

esp_err_t rmt_del_channel(rmt_channel_t *channel) {
  if (!channel) return ESP_ERR_INVALID_ARG;
  if (channel->is_enabled) return ESP_ERR_INVALID_STATE;
  host_rmt_close(channel->pin);
  channel->is_used = false;
  return ESP_OK;
}

esp_err_t rmt_transmit(rmt_channel_t *channel, rmt_encoder_t *encoder, const void *data, size_t size,
                       const rmt_transmit_config_t *config) {
  if (!channel || !encoder || !data || !size || !config) return ESP_ERR_INVALID_ARG;
  if (!channel->is_enabled) return ESP_ERR_INVALID_STATE;
  if (config->loop_count < 0 || config->loop_count > 1) sim_not_simulated("rmt_transmit with a loop_count");
  rmt_encode_state_t state = RMT_ENCODING_RESET;
  while (!(state & RMT_ENCODING_COMPLETE)) encoder->encode(encoder, channel, data, size, &state);
  host_rmt_set_idle(channel->pin, true, config->flags.eot_level);
  // If the pin has been given to something else, the chip sends to nowhere and reports nothing.
  host_rmt_send_added(channel->pin);
  return ESP_OK;
}

esp_err_t rmt_tx_wait_all_done(rmt_channel_t *channel, int timeout_ms) {
  if (!channel) return ESP_ERR_INVALID_ARG;
  return host_rmt_wait(channel->pin, timeout_ms < 0 ? SIM_FOREVER : timeout_ms * 1000000ull) ? ESP_OK : ESP_ERR_TIMEOUT;
}
