// On top of the calls by pin, which keep the chip's limits.
#define SIM_ALL_VERSIONS
#include "driver/ledc.h"

#include "Arduino.h"

namespace {
struct Timer {
  uint32_t frequency_hz;
  uint8_t bits;
};

struct Channel {
  Timer *timer;
  uint8_t pin;
  bool is_inverted, is_attached;
  uint32_t next_duty, fade_ms;
};

Timer timers[LEDC_SPEED_MODE_MAX][LEDC_TIMER_MAX];
Channel channels[(int)LEDC_SPEED_MODE_MAX * LEDC_CHANNEL_MAX];
bool can_fade;

Timer *timerOf(unsigned mode, unsigned number) {
  return mode < LEDC_SPEED_MODE_MAX && number < LEDC_TIMER_MAX ? &timers[mode][number] : nullptr;
}

Channel *channelOf(unsigned mode, unsigned number) {
  return mode < LEDC_SPEED_MODE_MAX && number < LEDC_CHANNEL_MAX ? &channels[mode * LEDC_CHANNEL_MAX + number] : nullptr;
}

esp_err_t write(Channel &channel, uint32_t duty) {
  return channel.is_attached && ledcWrite(channel.pin, duty) ? ESP_OK : ESP_ERR_INVALID_STATE;
}

// Takes up its timer's settings. Until the timer has some, there is no signal.
bool attach(Channel &channel, uint32_t duty) {
  if (!channel.timer->bits) return true;
  ledcDetach(channel.pin);
  channel.is_attached =
      ledcAttachChannel(channel.pin, channel.timer->frequency_hz, channel.timer->bits, &channel - channels);
  if (channel.is_inverted) ledcOutputInvert(channel.pin, true);
  return write(channel, duty) == ESP_OK;
}

esp_err_t change(Timer *timer, Timer settings) {
  if (!timer || !settings.frequency_hz || !settings.bits || settings.bits >= LEDC_TIMER_BIT_MAX) {
    return ESP_ERR_INVALID_ARG;
  }
  if ((uint64_t)settings.frequency_hz << settings.bits > APB_CLK_FREQ) return ESP_FAIL;
  *timer = settings;
  bool is_ok = true;
  for (Channel &each : channels) {
    if (each.timer == timer) is_ok &= attach(each, each.is_attached ? ledcRead(each.pin) : each.next_duty);
  }
  return is_ok ? ESP_OK : ESP_FAIL;
}
}  // namespace

esp_err_t ledc_timer_config(const ledc_timer_config_t *config) {
  return change(timerOf(config->speed_mode, config->timer_num), {config->freq_hz, (uint8_t)config->duty_resolution});
}

esp_err_t ledc_set_freq(ledc_mode_t mode, ledc_timer_t number, uint32_t frequency_hz) {
  Timer *timer = timerOf(mode, number);
  return timer ? change(timer, {frequency_hz, timer->bits}) : ESP_ERR_INVALID_ARG;
}

uint32_t ledc_get_freq(ledc_mode_t mode, ledc_timer_t number) {
  return timerOf(mode, number) ? timerOf(mode, number)->frequency_hz : 0;
}

esp_err_t ledc_channel_config(const ledc_channel_config_t *config) {
  Channel *channel = channelOf(config->speed_mode, config->channel);
  Timer *timer = timerOf(config->speed_mode, config->timer_sel);
  if (!channel || !timer || !GPIO_IS_VALID_OUTPUT_GPIO(config->gpio_num)) return ESP_ERR_INVALID_ARG;
  if (config->hpoint) sim_not_simulated("ledc_channel_config with an hpoint");
  if (channel->timer && channel->pin != config->gpio_num) sim_not_simulated("ledc_channel_config for a second pin");
  *channel = {timer, (uint8_t)config->gpio_num, (bool)config->flags.output_invert, false, config->duty};
  return attach(*channel, config->duty) ? ESP_OK : ESP_FAIL;
}

esp_err_t ledc_set_duty(ledc_mode_t mode, ledc_channel_t number, uint32_t duty) {
  if (!channelOf(mode, number)) return ESP_ERR_INVALID_ARG;
  channelOf(mode, number)->next_duty = duty;
  return ESP_OK;
}

esp_err_t ledc_update_duty(ledc_mode_t mode, ledc_channel_t number) {
  Channel *channel = channelOf(mode, number);
  return channel ? write(*channel, channel->next_duty) : ESP_ERR_INVALID_ARG;
}

uint32_t ledc_get_duty(ledc_mode_t mode, ledc_channel_t number) {
  Channel *channel = channelOf(mode, number);
  return channel && channel->is_attached ? ledcRead(channel->pin) : 0;
}

esp_err_t ledc_stop(ledc_mode_t mode, ledc_channel_t number, uint32_t idle_level) {
  Channel *channel = channelOf(mode, number);
  if (!channel) return ESP_ERR_INVALID_ARG;
  return write(*channel, idle_level && channel->timer ? 1 << channel->timer->bits : 0);
}

esp_err_t ledc_fade_func_install(int) {
  can_fade = true;
  return ESP_OK;
}

esp_err_t ledc_set_fade_with_time(ledc_mode_t mode, ledc_channel_t number, uint32_t duty, int duration_ms) {
  if (!can_fade) return ESP_FAIL;
  if (channelOf(mode, number)) channelOf(mode, number)->fade_ms = duration_ms;
  return ledc_set_duty(mode, number, duty);
}

esp_err_t ledc_fade_start(ledc_mode_t mode, ledc_channel_t number, ledc_fade_mode_t waiting) {
  Channel *channel = channelOf(mode, number);
  if (!channel) return ESP_ERR_INVALID_ARG;
  if (!can_fade || !channel->is_attached) return ESP_ERR_INVALID_STATE;
  ledcFade(channel->pin, ledcRead(channel->pin), channel->next_duty, channel->fade_ms);
  if (waiting == LEDC_FADE_WAIT_DONE) sim_sleep_until(sim_now_ns() + channel->fade_ms * 1000000ull);
  return ESP_OK;
}
