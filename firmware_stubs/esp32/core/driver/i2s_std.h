// ESP-IDF 5's I2S driver in its standard mode. Each call is refused when it is made.
#pragma once
#include "driver/gpio.h"
#include "refusal.h"

typedef enum { I2S_NUM_0, I2S_NUM_1, I2S_NUM_AUTO } i2s_port_t;
typedef enum { I2S_ROLE_MASTER, I2S_ROLE_SLAVE } i2s_role_t;
typedef enum { I2S_SLOT_MODE_MONO = 1, I2S_SLOT_MODE_STEREO } i2s_slot_mode_t;
typedef enum { I2S_STD_SLOT_LEFT = 1, I2S_STD_SLOT_RIGHT, I2S_STD_SLOT_BOTH } i2s_std_slot_mask_t;
typedef enum {
  I2S_DATA_BIT_WIDTH_8BIT = 8, I2S_DATA_BIT_WIDTH_16BIT = 16, I2S_DATA_BIT_WIDTH_24BIT = 24, I2S_DATA_BIT_WIDTH_32BIT = 32
} i2s_data_bit_width_t;
typedef enum {
  I2S_SLOT_BIT_WIDTH_AUTO, I2S_SLOT_BIT_WIDTH_8BIT = 8, I2S_SLOT_BIT_WIDTH_16BIT = 16, I2S_SLOT_BIT_WIDTH_24BIT = 24,
  I2S_SLOT_BIT_WIDTH_32BIT = 32
} i2s_slot_bit_width_t;
typedef struct i2s_channel_obj_t *i2s_chan_handle_t;

typedef struct {
  i2s_port_t id;
  i2s_role_t role;
  uint32_t dma_desc_num, dma_frame_num;
  bool auto_clear;
} i2s_chan_config_t;

typedef struct {
  uint32_t sample_rate_hz;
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

#define I2S_GPIO_UNUSED GPIO_NUM_NC
#define I2S_CHANNEL_DEFAULT_CONFIG(port, role) {port, role}
#define I2S_STD_CLK_DEFAULT_CONFIG(rate_hz) {rate_hz}
#define I2S_STD_PHILIPS_SLOT_DEFAULT_CONFIG(bits, mode) {bits, I2S_SLOT_BIT_WIDTH_AUTO, mode}
#define I2S_STD_MSB_SLOT_DEFAULT_CONFIG I2S_STD_PHILIPS_SLOT_DEFAULT_CONFIG

static inline esp_err_t i2s_new_channel(const i2s_chan_config_t *config, i2s_chan_handle_t *tx, i2s_chan_handle_t *rx)
    SIM_REFUSES
static inline esp_err_t i2s_del_channel(i2s_chan_handle_t channel) SIM_REFUSES
static inline esp_err_t i2s_channel_init_std_mode(i2s_chan_handle_t channel, const i2s_std_config_t *config) SIM_REFUSES
static inline esp_err_t i2s_channel_enable(i2s_chan_handle_t channel) SIM_REFUSES
static inline esp_err_t i2s_channel_disable(i2s_chan_handle_t channel) SIM_REFUSES
static inline esp_err_t i2s_channel_read(i2s_chan_handle_t channel, void *data, size_t room, size_t *size,
                                         uint32_t timeout_ms) SIM_REFUSES
static inline esp_err_t i2s_channel_write(i2s_chan_handle_t channel, const void *data, size_t size, size_t *written,
                                          uint32_t timeout_ms) SIM_REFUSES
