// Encoders, which turn data into the RMT's symbols.
#pragma once
#include "driver/rmt_types.h"
#include "sys/cdefs.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { RMT_ENCODING_RESET, RMT_ENCODING_COMPLETE, RMT_ENCODING_MEM_FULL } rmt_encode_state_t;

struct rmt_encoder_t {
  size_t (*encode)(rmt_encoder_t *encoder, rmt_channel_handle_t channel, const void *data, size_t size,
                   rmt_encode_state_t *state);
  esp_err_t (*reset)(rmt_encoder_t *encoder);
  esp_err_t (*del)(rmt_encoder_t *encoder);
};

typedef struct {
  rmt_symbol_word_t bit0, bit1;
  struct {
    uint32_t msb_first : 1;
  } flags;
} rmt_bytes_encoder_config_t;
typedef struct {
} rmt_copy_encoder_config_t;

esp_err_t rmt_new_bytes_encoder(const rmt_bytes_encoder_config_t *config, rmt_encoder_handle_t *encoder);
esp_err_t rmt_new_copy_encoder(const rmt_copy_encoder_config_t *config, rmt_encoder_handle_t *encoder);
esp_err_t rmt_encoder_reset(rmt_encoder_handle_t encoder);
esp_err_t rmt_del_encoder(rmt_encoder_handle_t encoder);

#ifdef __cplusplus
}
#endif
