// ESP-IDF's older I2S driver, which both versions of the core have.
#pragma once
#include "driver/i2s_types.h"
#include "freertos/FreeRTOS.h"

typedef enum {
  I2S_MODE_MASTER = 1, I2S_MODE_SLAVE = 2, I2S_MODE_TX = 4, I2S_MODE_RX = 8, I2S_MODE_DAC_BUILT_IN = 16,
  I2S_MODE_ADC_BUILT_IN = 32, I2S_MODE_PDM = 64
} i2s_mode_t;
typedef enum {
  I2S_BITS_PER_SAMPLE_8BIT = 8, I2S_BITS_PER_SAMPLE_16BIT = 16, I2S_BITS_PER_SAMPLE_24BIT = 24, I2S_BITS_PER_SAMPLE_32BIT = 32
} i2s_bits_per_sample_t;
typedef enum {
  I2S_BITS_PER_CHAN_DEFAULT, I2S_BITS_PER_CHAN_8BIT = 8, I2S_BITS_PER_CHAN_16BIT = 16, I2S_BITS_PER_CHAN_24BIT = 24,
  I2S_BITS_PER_CHAN_32BIT = 32
} i2s_bits_per_chan_t;
typedef enum {
  I2S_CHANNEL_FMT_RIGHT_LEFT, I2S_CHANNEL_FMT_ALL_RIGHT, I2S_CHANNEL_FMT_ALL_LEFT, I2S_CHANNEL_FMT_ONLY_RIGHT,
  I2S_CHANNEL_FMT_ONLY_LEFT
} i2s_channel_fmt_t;
typedef enum {
  I2S_COMM_FORMAT_STAND_I2S = 1, I2S_COMM_FORMAT_STAND_MSB = 2, I2S_COMM_FORMAT_STAND_PCM_SHORT = 4,
  I2S_COMM_FORMAT_I2S = 1, I2S_COMM_FORMAT_I2S_MSB = 1, I2S_COMM_FORMAT_I2S_LSB = 2
} i2s_comm_format_t;
typedef enum { I2S_CHANNEL_MONO = 1, I2S_CHANNEL_STEREO } i2s_channel_t;

typedef struct {
  i2s_mode_t mode;
  uint32_t sample_rate;
  i2s_bits_per_sample_t bits_per_sample;
  i2s_channel_fmt_t channel_format;
  i2s_comm_format_t communication_format;
  int intr_alloc_flags;
  union {
    int dma_desc_num, dma_buf_count;
  };
  union {
    int dma_frame_num, dma_buf_len;
  };
  bool use_apll, tx_desc_auto_clear;
  int fixed_mclk;
  i2s_mclk_multiple_t mclk_multiple;
  i2s_bits_per_chan_t bits_per_chan;
} i2s_config_t;

typedef struct {
  int mck_io_num, bck_io_num, ws_io_num, data_out_num, data_in_num;
} i2s_pin_config_t;

#define I2S_PIN_NO_CHANGE (-1)

// The directions that each port is installed for.
__attribute__((weak)) int sim_i2s_modes[2];
#define SIM_I2S_MODE(port) ((port) < I2S_NUM_AUTO ? sim_i2s_modes[port] : 0)
// Evaluates `call` with `channel` as each of the port's channels, and gives the first error.
#define SIM_I2S_EACH(port, call)                                                   \
  ({                                                                               \
    esp_err_t error = SIM_I2S_MODE(port) ? ESP_OK : ESP_ERR_INVALID_STATE;         \
    i2s_chan_handle_t channel = SIM_I2S_TX(port);                                  \
    if (SIM_I2S_MODE(port) & I2S_MODE_TX) error = (call);                          \
    channel = SIM_I2S_RX(port);                                                    \
    error ?: SIM_I2S_MODE(port) & I2S_MODE_RX ? (call) : ESP_OK;                   \
  })

static inline esp_err_t i2s_stop(i2s_port_t port) { return SIM_I2S_EACH(port, (host_i2s_stop(channel), ESP_OK)); }
static inline esp_err_t i2s_start(i2s_port_t port) { return i2s_stop(port) ?: SIM_I2S_EACH(port, host_i2s_start(channel)); }
static inline esp_err_t i2s_zero_dma_buffer(i2s_port_t port) { return SIM_I2S_EACH(port, ESP_OK); }
static inline esp_err_t i2s_set_sample_rates(i2s_port_t port, uint32_t rate_hz) {
  return i2s_stop(port) ?: SIM_I2S_EACH(port, host_i2s_set_rate(channel, rate_hz)) ?: i2s_start(port);
}
static inline esp_err_t i2s_set_clk(i2s_port_t port, uint32_t rate_hz, uint32_t bits, i2s_channel_t slots) {
  return i2s_stop(port) ?: SIM_I2S_EACH(port, sim_i2s_format(channel, rate_hz, bits & 0xFFFF, slots)) ?: i2s_start(port);
}
static inline esp_err_t i2s_set_pin(i2s_port_t port, const i2s_pin_config_t *pins) {
  if (!pins) return ESP_ERR_INVALID_ARG;
  return SIM_I2S_EACH(port, sim_i2s_pins(channel, pins->mck_io_num, pins->bck_io_num, pins->ws_io_num,
                                         pins->data_out_num, pins->data_in_num));
}

static inline esp_err_t i2s_driver_install(i2s_port_t port, const i2s_config_t *config, int queue_size, void *queue) {
  if (!config || port >= I2S_NUM_AUTO) return ESP_ERR_INVALID_ARG;
  int mode = config->mode, buffers = config->dma_desc_num, frames = config->dma_frame_num;
  if (buffers < 2 || buffers > 128 || frames < 8 || frames > 1024) return ESP_ERR_INVALID_ARG;
  if (mode & (I2S_MODE_DAC_BUILT_IN | I2S_MODE_ADC_BUILT_IN)) sim_not_simulated("I2S with the built-in ADC or DAC");
  if (queue && queue_size) sim_not_simulated("The event queue of I2S");
  if (sim_i2s_modes[port]) return ESP_ERR_INVALID_STATE;
  if (host_i2s_open(port, mode & I2S_MODE_TX, mode & I2S_MODE_RX, mode & I2S_MODE_MASTER, buffers, frames) < 0) {
    return ESP_ERR_INVALID_ARG;
  }
  sim_i2s_modes[port] = mode;
  bool is_mono = config->channel_format >= I2S_CHANNEL_FMT_ONLY_RIGHT;
  return i2s_set_clk(port, config->sample_rate, config->bits_per_sample, is_mono ? I2S_CHANNEL_MONO : I2S_CHANNEL_STEREO);
}
static inline esp_err_t i2s_driver_uninstall(i2s_port_t port) {
  return i2s_stop(port) ?: SIM_I2S_EACH(port, host_i2s_close(channel)) ?: (sim_i2s_modes[port] = 0, ESP_OK);
}

// A tick is a millisecond. This driver reports a timeout only by the count.
static inline esp_err_t sim_i2s_counted(esp_err_t error) { return error == ESP_ERR_INVALID_ARG ? error : ESP_OK; }
static inline esp_err_t i2s_read(i2s_port_t port, void *data, size_t room, size_t *size, TickType_t ticks) {
  return sim_i2s_counted(sim_i2s_transfer(SIM_I2S_RX(port), data, room, size, ticks));
}
static inline esp_err_t i2s_write(i2s_port_t port, const void *data, size_t size, size_t *written, TickType_t ticks) {
  return sim_i2s_counted(sim_i2s_transfer(SIM_I2S_TX(port), NULL, size, written, ticks));
}
