// Digital pins and their interrupts, for both ESP-IDF's calls and Arduino's.
#include "Arduino.h"
#include "driver/rtc_io.h"
#include "sim/callback.h"
#include "sim/pins.h"

extern "C" {
SIM_IMPORT(gpio.set_direction) bool host_gpio_set_direction(int pin, int mode);
SIM_IMPORT(gpio.set_pulls) bool host_gpio_set_pulls(int pin, int up, int down);
SIM_IMPORT(gpio.hold) bool host_gpio_hold(int pin, bool is_held);
SIM_IMPORT(gpio.listen) void host_gpio_listen(int pin, int trigger, SimHandler handler);
SIM_IMPORT(gpio.pulse_in) uint64_t host_gpio_pulse_in(int pin, bool level, uint64_t timeout_ns);
SIM_IMPORT(sleep.is_rtc_pin) bool host_sleep_is_rtc_pin(int pin);
SIM_IMPORT(sleep.hold_digital_pins) void host_sleep_hold_digital_pins(bool are_held);
}

namespace {
constexpr int AS_IT_IS = -1;
constexpr uint64_t ACCESS_NS = 80, CONFIGURING_NS = 2000;
constexpr int TRIGGER_BITS = 0x07, WAKES_BIT = 0x08;

struct Pin {
  uint8_t trigger;
  bool is_masked;
  SimCallback handler;
};
// The last stands for every pin that does not exist, of which the host warns.
Pin pins[SOC_GPIO_PIN_COUNT + 1];
bool has_isr_service;

Pin &pinAt(unsigned number) { return pins[number < SOC_GPIO_PIN_COUNT ? number : SOC_GPIO_PIN_COUNT]; }
esp_err_t outcome(bool is_done) { return is_done ? ESP_OK : ESP_ERR_INVALID_ARG; }

esp_err_t configured(bool is_done) {
  sim_spend_ns(CONFIGURING_NS);
  return outcome(is_done);
}

void onEdge(void *number);

esp_err_t listen(int number) {
  Pin &pin = pinAt(number);
  host_gpio_listen(number, pin.handler && !pin.is_masked ? pin.trigger : GPIO_INTR_DISABLE, onEdge);
  return outcome(GPIO_IS_VALID_GPIO(number));
}

void onEdge(void *number) {
  Pin &pin = pinAt((int)number);
  if (!pin.is_masked) pin.handler();
  if (pin.trigger >= GPIO_INTR_LOW_LEVEL) listen((int)number);
}

void attach(int number, SimCallback handler, int trigger) {
  Pin &pin = pinAt(number);
  pin.handler = handler;
  pin.trigger = trigger & TRIGGER_BITS;
  pin.is_masked = false;
  if (trigger & WAKES_BIT) gpio_wakeup_enable((gpio_num_t)number, (gpio_int_type_t)pin.trigger);
  listen(number);
}

esp_err_t setPulls(int pin, int up, int down) { return configured(host_gpio_set_pulls(pin, up, down)); }
esp_err_t setRtcPulls(gpio_num_t pin, int up, int down) {
  return rtc_gpio_is_valid_gpio(pin) ? setPulls(pin, up, down) : ESP_ERR_INVALID_ARG;
}
}  // namespace

esp_err_t gpio_config(const gpio_config_t *config) {
  bool is_done = config->pin_bit_mask;
  for (int pin = 0; pin < 64; pin++) {
    if (config->pin_bit_mask >> pin & 1) {
      is_done &= host_gpio_configure(pin, config->mode, config->pull_up_en, config->pull_down_en);
      gpio_set_intr_type((gpio_num_t)pin, config->intr_type);
    }
  }
  return configured(is_done);
}

esp_err_t gpio_reset_pin(gpio_num_t pin) {
  gpio_set_intr_type(pin, GPIO_INTR_DISABLE);
  return configured(host_gpio_configure(pin, GPIO_MODE_DISABLE, GPIO_IS_VALID_OUTPUT_GPIO(pin), false));
}

esp_err_t gpio_set_level(gpio_num_t number, uint32_t level) {
  sim_write_pin(number, level);
  sim_spend_ns(ACCESS_NS);
  return outcome(GPIO_IS_VALID_OUTPUT_GPIO(number));
}

int gpio_get_level(gpio_num_t number) {
  sim_spend_ns(ACCESS_NS);
  return sim_read_pin(number);
}

esp_err_t gpio_set_direction(gpio_num_t pin, gpio_mode_t mode) {
  return configured(host_gpio_set_direction(pin, mode));
}

esp_err_t gpio_set_pull_mode(gpio_num_t pin, gpio_pull_mode_t pull) {
  bool has_both = pull == GPIO_PULLUP_PULLDOWN;
  return setPulls(pin, has_both || pull == GPIO_PULLUP_ONLY, has_both || pull == GPIO_PULLDOWN_ONLY);
}

esp_err_t gpio_pullup_en(gpio_num_t pin) { return setPulls(pin, true, AS_IT_IS); }
esp_err_t gpio_pullup_dis(gpio_num_t pin) { return setPulls(pin, false, AS_IT_IS); }
esp_err_t gpio_pulldown_en(gpio_num_t pin) { return setPulls(pin, AS_IT_IS, true); }
esp_err_t gpio_pulldown_dis(gpio_num_t pin) { return setPulls(pin, AS_IT_IS, false); }
void esp_rom_gpio_pad_select_gpio(uint32_t pin) { host_gpio_select(pin, false); }

esp_err_t gpio_install_isr_service(int) {
  if (has_isr_service) return ESP_ERR_INVALID_STATE;
  has_isr_service = true;
  return ESP_OK;
}

void gpio_uninstall_isr_service() {
  for (int pin = 0; pin < SOC_GPIO_PIN_COUNT; pin++) {
    if (pins[pin].handler) gpio_isr_handler_remove((gpio_num_t)pin);
  }
  has_isr_service = false;
}

esp_err_t gpio_isr_handler_add(gpio_num_t pin, gpio_isr_t handler, void *argument) {
  if (!has_isr_service) {
    sim_warn("gpio_isr_handler_add does nothing until gpio_install_isr_service is called.");
    return ESP_ERR_INVALID_STATE;
  }
  pinAt(pin).handler = {handler, argument};
  return gpio_intr_enable(pin);
}

esp_err_t gpio_isr_handler_remove(gpio_num_t pin) {
  pinAt(pin).handler = {};
  return listen(pin);
}

esp_err_t gpio_set_intr_type(gpio_num_t pin, gpio_int_type_t type) {
  pinAt(pin).trigger = type;
  return listen(pin);
}

esp_err_t gpio_intr_enable(gpio_num_t pin) {
  pinAt(pin).is_masked = false;
  return listen(pin);
}

esp_err_t gpio_intr_disable(gpio_num_t pin) {
  pinAt(pin).is_masked = true;
  return listen(pin);
}

esp_err_t gpio_wakeup_enable(gpio_num_t pin, gpio_int_type_t type) {
  return outcome(GPIO_IS_VALID_GPIO(pin) && type >= GPIO_INTR_LOW_LEVEL &&
                 host_sleep_wake_on_pins(ESP_SLEEP_WAKEUP_GPIO, BIT64(pin), type == GPIO_INTR_HIGH_LEVEL, false));
}

esp_err_t gpio_wakeup_disable(gpio_num_t pin) {
  if (!GPIO_IS_VALID_GPIO(pin)) return ESP_ERR_INVALID_ARG;
  host_sleep_forget_pins(ESP_SLEEP_WAKEUP_GPIO, BIT64(pin));
  return ESP_OK;
}

esp_err_t gpio_hold_en(gpio_num_t pin) { return outcome(host_gpio_hold(pin, true)); }
esp_err_t gpio_hold_dis(gpio_num_t pin) { return outcome(host_gpio_hold(pin, false)); }
void gpio_deep_sleep_hold_en() { host_sleep_hold_digital_pins(true); }
void gpio_deep_sleep_hold_dis() { host_sleep_hold_digital_pins(false); }

bool rtc_gpio_is_valid_gpio(gpio_num_t pin) { return host_sleep_is_rtc_pin(pin); }
esp_err_t rtc_gpio_deinit(gpio_num_t pin) { return outcome(rtc_gpio_is_valid_gpio(pin) && host_gpio_select(pin, false)); }
esp_err_t rtc_gpio_pullup_en(gpio_num_t pin) { return setRtcPulls(pin, true, AS_IT_IS); }
esp_err_t rtc_gpio_pullup_dis(gpio_num_t pin) { return setRtcPulls(pin, false, AS_IT_IS); }
esp_err_t rtc_gpio_pulldown_en(gpio_num_t pin) { return setRtcPulls(pin, AS_IT_IS, true); }
esp_err_t rtc_gpio_pulldown_dis(gpio_num_t pin) { return setRtcPulls(pin, AS_IT_IS, false); }
esp_err_t rtc_gpio_hold_en(gpio_num_t pin) { return outcome(rtc_gpio_is_valid_gpio(pin) && !gpio_hold_en(pin)); }
esp_err_t rtc_gpio_hold_dis(gpio_num_t pin) { return outcome(rtc_gpio_is_valid_gpio(pin) && !gpio_hold_dis(pin)); }

esp_err_t rtc_gpio_isolate(gpio_num_t pin) {
  return outcome(rtc_gpio_is_valid_gpio(pin) && host_gpio_configure(pin, GPIO_MODE_DISABLE, false, false) &&
                 !gpio_hold_en(pin));
}

// Arduino

void pinMode(uint8_t pin, uint8_t mode) {
#ifdef RGB_BUILTIN
  if (pin == RGB_BUILTIN) pin -= SOC_GPIO_PIN_COUNT;
#endif
  if (mode == ANALOG) mode = 0;
  int direction = (mode & OUTPUT) | (mode & OPEN_DRAIN ? GPIO_MODE_OUTPUT_OD : 0);
  configured(host_gpio_configure(pin, direction, mode & PULLUP, mode & PULLDOWN));
}

#ifdef RGB_BUILTIN
static bool is_rgb_lit;
#endif

void digitalWrite(uint8_t pin, uint8_t level) {
#ifdef RGB_BUILTIN
  if (pin == RGB_BUILTIN) {
    is_rgb_lit = level;
    uint8_t each = level ? RGB_BRIGHTNESS : 0;
    return neopixelWrite(pin, each, each, each);
  }
#endif
  gpio_set_level((gpio_num_t)pin, level);
}

int digitalRead(uint8_t pin) {
#ifdef RGB_BUILTIN
  if (pin == RGB_BUILTIN) return is_rgb_lit;
#endif
  return gpio_get_level((gpio_num_t)pin);
}

void attachInterrupt(uint8_t pin, void (*handler)(), int mode) {
  has_isr_service = true;
  attach(pin, handler, mode);
}

void attachInterruptArg(uint8_t pin, void (*handler)(void *), void *argument, int mode) {
  has_isr_service = true;
  attach(pin, {handler, argument}, mode);
}

void detachInterrupt(uint8_t pin) { attach(pin, {}, DISABLED); }
void enableInterrupt(uint8_t pin) { gpio_intr_enable((gpio_num_t)pin); }
void disableInterrupt(uint8_t pin) { gpio_intr_disable((gpio_num_t)pin); }

unsigned long pulseIn(uint8_t pin, uint8_t level, unsigned long timeout_us) {
  return host_gpio_pulse_in(pin, level, timeout_us * 1000ull) / 1000;
}

unsigned long pulseInLong(uint8_t pin, uint8_t level, unsigned long timeout_us) {
  return pulseIn(pin, level, timeout_us);
}

// This core reads each bit before the clock rises, where AVR's reads it after.
uint8_t shiftIn(uint8_t data_pin, uint8_t clock_pin, uint8_t order) {
  uint8_t value = 0;
  for (int step = 0; step < 8; step++) {
    value |= digitalRead(data_pin) << (order == LSBFIRST ? step : 7 - step);
    digitalWrite(clock_pin, HIGH);
    digitalWrite(clock_pin, LOW);
  }
  return value;
}

void shiftOut(uint8_t data_pin, uint8_t clock_pin, uint8_t order, uint8_t value) {
  for (int step = 0; step < 8; step++) {
    digitalWrite(data_pin, value >> (order == LSBFIRST ? step : 7 - step) & 1);
    digitalWrite(clock_pin, HIGH);
    digitalWrite(clock_pin, LOW);
  }
}
