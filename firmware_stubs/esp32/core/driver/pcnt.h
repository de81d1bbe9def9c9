// ESP-IDF's older pulse counter driver, which both versions of the core have.
#pragma once
#include "driver/gpio.h"
#include "refusal.h"

#if SOC_PCNT_SUPPORTED
#include "soc/pcnt_struct.h"

typedef enum {
  PCNT_UNIT_0, PCNT_UNIT_1, PCNT_UNIT_2, PCNT_UNIT_3,
#if SOC_PCNT_UNITS_PER_GROUP > 4
  PCNT_UNIT_4, PCNT_UNIT_5, PCNT_UNIT_6, PCNT_UNIT_7,
#endif
  PCNT_UNIT_MAX
} pcnt_unit_t;
typedef enum { PCNT_CHANNEL_0, PCNT_CHANNEL_1, PCNT_CHANNEL_MAX } pcnt_channel_t;
typedef enum { PCNT_COUNT_DIS, PCNT_COUNT_INC, PCNT_COUNT_DEC, PCNT_COUNT_MAX } pcnt_count_mode_t;
typedef enum { PCNT_MODE_KEEP, PCNT_MODE_REVERSE, PCNT_MODE_DISABLE, PCNT_MODE_MAX } pcnt_ctrl_mode_t;
typedef enum {
  PCNT_EVT_THRES_1 = 1 << 2, PCNT_EVT_THRES_0 = 1 << 3, PCNT_EVT_L_LIM = 1 << 4, PCNT_EVT_H_LIM = 1 << 5, PCNT_EVT_ZERO = 1 << 6
} pcnt_evt_type_t;

typedef struct {
  int pulse_gpio_num, ctrl_gpio_num;
  pcnt_ctrl_mode_t lctrl_mode, hctrl_mode;
  pcnt_count_mode_t pos_mode, neg_mode;
  int16_t counter_h_lim, counter_l_lim;
  pcnt_unit_t unit;
  pcnt_channel_t channel;
} pcnt_config_t;

#define PCNT_PIN_NOT_USED (-1)

#ifdef __cplusplus
extern "C" {
#endif
SIM_IMPORT(pcnt.connect) void host_pcnt_connect(int unit, int channel, int pulse, int control, const void *modes, size_t size);
SIM_IMPORT(pcnt.set_event_value) void host_pcnt_set_event_value(int unit, int event, int value);
SIM_IMPORT(pcnt.enable_events) void host_pcnt_enable_events(int unit, int events, bool is_on);
SIM_IMPORT(pcnt.set_filter) void host_pcnt_set_filter(int unit, int cycles);
SIM_IMPORT(pcnt.set_handler) void host_pcnt_set_handler(int unit, SimHandler handler, volatile void *registers);
SIM_IMPORT(pcnt.pause) void host_pcnt_pause(int unit, bool is_paused);
SIM_IMPORT(pcnt.clear) void host_pcnt_clear(int unit);
SIM_IMPORT(pcnt.count) int host_pcnt_count(int unit);

typedef struct {
  SimHandler handler;
  void *argument;
  SimAnswer count;
  uint16_t filter_cycles;
  bool is_filtered;
} SimPcntUnit;
__attribute__((weak)) SimPcntUnit sim_pcnt_units[PCNT_UNIT_MAX];
__attribute__((weak)) bool sim_pcnt_has_service;

#define SIM_ON_UNIT(...) ((unsigned)unit < PCNT_UNIT_MAX ? (__VA_ARGS__, ESP_OK) : ESP_ERR_INVALID_ARG)

static inline void sim_pcnt_dispatch(void *unit) {
  SimPcntUnit *each = &sim_pcnt_units[(uintptr_t)unit];
  PCNT.int_st.val = PCNT.int_st.val & ~BIT((uintptr_t)unit);
  if (each->handler) each->handler(each->argument);
}
static inline void sim_pcnt_filter(pcnt_unit_t unit, bool is_on) {
  sim_pcnt_units[unit].is_filtered = is_on;
  host_pcnt_set_filter(unit, is_on ? sim_pcnt_units[unit].filter_cycles : 0);
}
SIM_TIMELESS static int sim_pcnt_count(pcnt_unit_t unit) { return SIM_KEPT(sim_pcnt_units[unit].count, host_pcnt_count(unit)); }

static inline esp_err_t pcnt_get_counter_value(pcnt_unit_t unit, int16_t *count) { return SIM_ON_UNIT(*count = sim_pcnt_count(unit)); }
static inline esp_err_t pcnt_counter_pause(pcnt_unit_t unit) { return SIM_ON_UNIT(host_pcnt_pause(unit, true)); }
static inline esp_err_t pcnt_counter_resume(pcnt_unit_t unit) { return SIM_ON_UNIT(host_pcnt_pause(unit, false)); }
static inline esp_err_t pcnt_counter_clear(pcnt_unit_t unit) { return SIM_ON_UNIT(host_pcnt_clear(unit)); }
static inline esp_err_t pcnt_filter_enable(pcnt_unit_t unit) { return SIM_ON_UNIT(sim_pcnt_filter(unit, true)); }
static inline esp_err_t pcnt_filter_disable(pcnt_unit_t unit) { return SIM_ON_UNIT(sim_pcnt_filter(unit, false)); }
static inline esp_err_t pcnt_set_filter_value(pcnt_unit_t unit, uint16_t cycles) {
  if (cycles > 1023) return ESP_ERR_INVALID_ARG;
  return SIM_ON_UNIT(sim_pcnt_units[unit].filter_cycles = cycles, sim_pcnt_filter(unit, sim_pcnt_units[unit].is_filtered));
}

static inline esp_err_t pcnt_event_enable(pcnt_unit_t unit, pcnt_evt_type_t event) {
  return SIM_ON_UNIT(host_pcnt_enable_events(unit, event, true));
}
static inline esp_err_t pcnt_event_disable(pcnt_unit_t unit, pcnt_evt_type_t event) {
  return SIM_ON_UNIT(host_pcnt_enable_events(unit, event, false));
}
static inline esp_err_t pcnt_set_event_value(pcnt_unit_t unit, pcnt_evt_type_t event, int16_t value) {
  if ((event == PCNT_EVT_L_LIM && value > 0) || (event == PCNT_EVT_H_LIM && value < 0)) return ESP_ERR_INVALID_ARG;
  return SIM_ON_UNIT(host_pcnt_set_event_value(unit, event, event == PCNT_EVT_ZERO ? 0 : value));
}
static inline esp_err_t pcnt_get_event_status(pcnt_unit_t unit, uint32_t *events) {
  return SIM_ON_UNIT(*events = PCNT.status_unit[unit].val);
}

static inline esp_err_t pcnt_intr_enable(pcnt_unit_t unit) { return SIM_ON_UNIT(host_pcnt_set_handler(unit, sim_pcnt_dispatch, &PCNT)); }
static inline esp_err_t pcnt_intr_disable(pcnt_unit_t unit) { return SIM_ON_UNIT(host_pcnt_set_handler(unit, NULL, &PCNT)); }
static inline esp_err_t pcnt_isr_service_install(int flags) {
  return sim_pcnt_has_service ? ESP_ERR_INVALID_STATE : (sim_pcnt_has_service = true, ESP_OK);
}
static inline esp_err_t pcnt_isr_handler_add(pcnt_unit_t unit, SimHandler handler, void *argument) {
  if (!sim_pcnt_has_service) return ESP_ERR_INVALID_STATE;
  return SIM_ON_UNIT(sim_pcnt_units[unit].handler = handler, sim_pcnt_units[unit].argument = argument) ?: pcnt_intr_enable(unit);
}
static inline esp_err_t pcnt_isr_handler_remove(pcnt_unit_t unit) {
  return pcnt_isr_handler_add(unit, NULL, NULL) ?: pcnt_intr_disable(unit);
}

static inline esp_err_t pcnt_unit_config(const pcnt_config_t *config) {
  pcnt_unit_t unit = config->unit;
  uint8_t modes[] = {(uint8_t)config->neg_mode, (uint8_t)config->pos_mode, (uint8_t)config->lctrl_mode, (uint8_t)config->hctrl_mode};
  int pins[] = {config->pulse_gpio_num, config->ctrl_gpio_num};
  if ((unsigned)unit >= PCNT_UNIT_MAX || (unsigned)config->channel >= PCNT_CHANNEL_MAX) return ESP_ERR_INVALID_ARG;
  for (size_t at = 0; at < sizeof modes; at++) {
    if (modes[at] >= PCNT_MODE_MAX) return ESP_ERR_INVALID_ARG;
  }
  for (int at = 0; at < 2; at++) {
    if (pins[at] < 0) continue;
    if (!GPIO_IS_VALID_GPIO(pins[at])) return ESP_ERR_INVALID_ARG;
    gpio_set_direction((gpio_num_t)pins[at], GPIO_MODE_INPUT);
    gpio_set_pull_mode((gpio_num_t)pins[at], GPIO_PULLUP_ONLY);
  }
  pcnt_set_event_value(unit, PCNT_EVT_H_LIM, config->counter_h_lim);
  pcnt_set_event_value(unit, PCNT_EVT_L_LIM, config->counter_l_lim);
  host_pcnt_enable_events(unit, PCNT_EVT_H_LIM | PCNT_EVT_L_LIM | PCNT_EVT_ZERO, false);
  host_pcnt_set_handler(unit, sim_pcnt_units[unit].handler ? sim_pcnt_dispatch : NULL, &PCNT);
  host_pcnt_connect(unit, config->channel, pins[0], pins[1], modes, sizeof modes);
  return pcnt_filter_disable(unit);
}

#ifdef __cplusplus
}
#endif
#endif
