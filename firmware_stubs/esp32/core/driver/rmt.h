// Sending with ESP-IDF's older RMT driver.
#pragma once
#include "driver/gpio.h"
#include "esp_intr_alloc.h"
#include "freertos/FreeRTOS.h"
#include "rmt_host.h"
#include "soc/soc.h"

typedef enum {
  RMT_CHANNEL_0, RMT_CHANNEL_1, RMT_CHANNEL_2, RMT_CHANNEL_3,
#if SOC_RMT_CHANNELS_PER_GROUP > 4
  RMT_CHANNEL_4, RMT_CHANNEL_5, RMT_CHANNEL_6, RMT_CHANNEL_7,
#endif
  RMT_CHANNEL_MAX
} rmt_channel_t;
typedef enum { RMT_MODE_TX, RMT_MODE_RX } rmt_mode_t;
typedef enum { RMT_IDLE_LEVEL_LOW, RMT_IDLE_LEVEL_HIGH } rmt_idle_level_t;
typedef enum { RMT_CARRIER_LEVEL_LOW, RMT_CARRIER_LEVEL_HIGH } rmt_carrier_level_t;

typedef struct rmt_item32_s {
  union {
    struct {
      uint32_t duration0 : 15, level0 : 1, duration1 : 15, level1 : 1;
    };
    uint32_t val;
  };
} rmt_item32_t;

typedef struct {
  uint32_t carrier_freq_hz;
  rmt_carrier_level_t carrier_level;
  rmt_idle_level_t idle_level;
  uint8_t carrier_duty_percent;
  uint32_t loop_count;
  bool carrier_en, loop_en, idle_output_en;
} rmt_tx_config_t;

typedef struct {
  rmt_mode_t rmt_mode;
  rmt_channel_t channel;
  gpio_num_t gpio_num;
  uint8_t clk_div, mem_block_num;
  uint32_t flags;
  rmt_tx_config_t tx_config;
} rmt_config_t;

typedef void (*rmt_tx_end_fn_t)(rmt_channel_t channel, void *argument);
typedef struct {
  rmt_tx_end_fn_t function;
  void *arg;
} rmt_tx_end_callback_t;
typedef void (*sample_to_rmt_t)(const void *data, rmt_item32_t *items, size_t size, size_t room, size_t *used, size_t *count);

#define RMT_DEFAULT_CONFIG_TX(pin, channel) \
  {RMT_MODE_TX, channel, (gpio_num_t)(pin), 80, 1, 0, {38000, RMT_CARRIER_LEVEL_HIGH, RMT_IDLE_LEVEL_LOW, 33, 0, false, false, true}}

typedef struct {
  rmt_config_t config;
  bool has_driver, interrupts_at_end;
  uint16_t threshold;
  sample_to_rmt_t translator;
  SimAlarm end;
} SimRmtChannel;
__attribute__((weak)) SimRmtChannel sim_rmt_channels[SOC_RMT_TX_CANDIDATES_PER_GROUP];
__attribute__((weak)) rmt_tx_end_callback_t sim_rmt_on_end;

// Runs the statements with `self` as the channel's state, unless it cannot send.
#define SIM_ON_RMT(...)                                                                \
  if ((unsigned)channel >= SOC_RMT_TX_CANDIDATES_PER_GROUP) return ESP_ERR_INVALID_ARG; \
  SimRmtChannel *self = &sim_rmt_channels[channel];                                    \
  __VA_ARGS__;                                                                         \
  return ESP_OK

static inline uint32_t sim_rmt_hz(SimRmtChannel *self) { return APB_CLK_FREQ / (self->config.clk_div ?: 256); }

// Sends the items that the host has gathered, and has `on_end` called after the last.
static inline void sim_rmt_send(rmt_channel_t channel, SimHandler on_end) {
  SimRmtChannel *self = &sim_rmt_channels[channel];
  host_rmt_set_idle(self->config.gpio_num, true, self->config.tx_config.idle_level);
  host_rmt_send_added(self->config.gpio_num);
  self->end.handler = on_end;
  self->end.argument = (void *)(uintptr_t)channel;
  sim_alarm_set(&self->end, sim_now_ns() + host_rmt_left_ns(self->config.gpio_num));
}
static inline void sim_rmt_ended(void *channel) {
  if (sim_rmt_on_end.function) sim_rmt_on_end.function((rmt_channel_t)(uintptr_t)channel, sim_rmt_on_end.arg);
}

static inline esp_err_t rmt_set_gpio(rmt_channel_t channel, rmt_mode_t mode, gpio_num_t pin, bool inverts) {
  if (mode != RMT_MODE_TX || inverts) sim_not_simulated("Receiving or inverting with driver/rmt.h");
  SIM_ON_RMT(if (!host_rmt_open(pin, true, sim_rmt_hz(self))) return ESP_ERR_INVALID_ARG; self->config.gpio_num = pin);
}
static inline esp_err_t rmt_config(const rmt_config_t *config) {
  rmt_channel_t channel = config->channel;
  if (config->rmt_mode != RMT_MODE_TX || config->flags || config->tx_config.carrier_en || config->tx_config.loop_en) {
    sim_not_simulated("rmt_config for receiving, or with flags, a carrier or a loop");
  }
  SIM_ON_RMT(self->config = *config; return rmt_set_gpio(channel, RMT_MODE_TX, config->gpio_num, false));
}
static inline esp_err_t rmt_driver_install(rmt_channel_t channel, size_t receive_bytes, int flags) {
  SIM_ON_RMT(if (self->has_driver) return ESP_ERR_INVALID_STATE; self->has_driver = true);
}
static inline esp_err_t rmt_wait_tx_done(rmt_channel_t channel, TickType_t ticks) {
  SIM_ON_RMT(if (!self->has_driver) return ESP_ERR_INVALID_STATE;
             if (!host_rmt_wait(self->config.gpio_num, ticks * 1000000ull)) return ESP_ERR_TIMEOUT);
}
static inline esp_err_t rmt_driver_uninstall(rmt_channel_t channel) {
  SIM_ON_RMT(rmt_wait_tx_done(channel, portMAX_DELAY); self->has_driver = false; self->translator = NULL);
}
static inline esp_err_t rmt_get_counter_clock(rmt_channel_t channel, uint32_t *hz) { SIM_ON_RMT(*hz = sim_rmt_hz(self)); }
static inline esp_err_t rmt_set_tx_intr_en(rmt_channel_t channel, bool is_on) { SIM_ON_RMT(self->interrupts_at_end = is_on); }
static inline esp_err_t rmt_set_tx_thr_intr_en(rmt_channel_t channel, bool is_on, uint16_t items) {
  SIM_ON_RMT(self->threshold = is_on ? items : 0);
}
static inline rmt_tx_end_callback_t rmt_register_tx_end_callback(rmt_tx_end_fn_t function, void *argument) {
  rmt_tx_end_callback_t before = sim_rmt_on_end, now = {function, argument};
  sim_rmt_on_end = now;
  return before;
}

static inline esp_err_t rmt_write_items(rmt_channel_t channel, const rmt_item32_t *items, int count, bool waits) {
  SIM_ON_RMT(if (!self->has_driver || !items || count <= 0) return ESP_FAIL;
             host_rmt_add_symbols(self->config.gpio_num, items, count * sizeof *items);
             sim_rmt_send(channel, sim_rmt_ended);
             if (waits) rmt_wait_tx_done(channel, portMAX_DELAY));
}
static inline esp_err_t rmt_translator_init(rmt_channel_t channel, sample_to_rmt_t translator) {
  SIM_ON_RMT(if (!self->has_driver) return ESP_FAIL; self->translator = translator);
}
static inline esp_err_t rmt_write_sample(rmt_channel_t channel, const uint8_t *data, size_t size, bool waits) {
  SIM_ON_RMT(
      if (!self->translator) return ESP_FAIL;
      rmt_item32_t items[SOC_RMT_MEM_WORDS_PER_CHANNEL];
      for (size_t used = 1, count = 0; size && used; data += used, size -= used) {
        self->translator(data, items, size, SOC_RMT_MEM_WORDS_PER_CHANNEL, &used, &count);
        host_rmt_add_symbols(self->config.gpio_num, items, count * sizeof *items);
      }
      sim_rmt_send(channel, sim_rmt_ended);
      if (waits) rmt_wait_tx_done(channel, portMAX_DELAY));
}
