// The ADC, the DAC and the touch pads.
#define SIM_ALL_VERSIONS
#include "Arduino.h"
#include "sim/callback.h"
#include "sim/pins.h"

extern "C" {
SIM_IMPORT(analog.open) bool host_analog_open(int pin);
SIM_IMPORT(analog.counts) int host_analog_counts(int pin, int attenuation, int bits);
SIM_IMPORT(analog.millivolts) int host_analog_millivolts(int pin, int attenuation);
SIM_IMPORT(analog.channel) int host_analog_channel(int pin);
SIM_IMPORT(analog.write) bool host_analog_write(int pin, int value);
SIM_IMPORT(analog.stop_writing) bool host_analog_stop_writing(int pin);
SIM_IMPORT(analog.open_touch) bool host_analog_open_touch(int pin);
SIM_IMPORT(analog.is_touched) int host_analog_is_touched(int pin);
SIM_IMPORT(analog.listen_for_touch) void host_analog_listen_for_touch(int pin, SimHandler handler);
}

namespace {
constexpr int NOT_OPEN = -1;
constexpr uint64_t CONVERSION_NS = 40000;

struct Input {
  SimAnswer counts, millivolts;
  uint8_t below_11db;
};
Input inputs[SOC_GPIO_PIN_COUNT];
uint8_t result_bits = SOC_ADC_RTC_MAX_BITWIDTH;

uint32_t convert(uint8_t pin, bool in_millivolts) {
  sim_spend_ns(CONVERSION_NS);
  int found = NOT_OPEN;
  if (pin < SOC_GPIO_PIN_COUNT) {
    Input &input = inputs[pin];
    int attenuation = ADC_11db - input.below_11db;
    found = in_millivolts ? SIM_POLL(input.millivolts, host_analog_millivolts(pin, attenuation))
                          : SIM_POLL(input.counts, host_analog_counts(pin, attenuation, SOC_ADC_RTC_MAX_BITWIDTH));
  }
  if (found == NOT_OPEN) return host_analog_open(pin) ? convert(pin, in_millivolts) : 0;
  return found;
}
}  // namespace

uint16_t analogRead(uint8_t pin) { return convert(pin, false) << result_bits >> SOC_ADC_RTC_MAX_BITWIDTH; }
uint32_t analogReadMilliVolts(uint8_t pin) { return convert(pin, true); }
bool adcAttachPin(uint8_t pin) { return host_analog_open(pin); }
int8_t digitalPinToAnalogChannel(uint8_t pin) { return host_analog_channel(pin); }
void analogSetWidth(uint8_t bits) { analogReadResolution(constrain(bits, 9, 12)); }

void analogReadResolution(uint8_t bits) {
  if (bits >= 1 && bits <= 16) result_bits = bits;
}

void analogSetPinAttenuation(uint8_t pin, adc_attenuation_t attenuation) {
  if (pin >= SOC_GPIO_PIN_COUNT || attenuation >= ADC_ATTENDB_MAX) return;
  uint8_t below_11db = ADC_11db - attenuation;
  // The kept answers were for the old attenuation.
  if (inputs[pin].below_11db != below_11db) inputs[pin] = {{}, {}, below_11db};
}

void analogSetAttenuation(adc_attenuation_t attenuation) {
  for (int pin = 0; pin < SOC_GPIO_PIN_COUNT; pin++) analogSetPinAttenuation(pin, attenuation);
}

#if SOC_DAC_SUPPORTED
bool dacWrite(uint8_t pin, uint8_t value) {
  constexpr uint64_t SETTLING_NS = 5000;
  bool is_done = host_analog_write(pin, value);
  sim_spend_ns(SETTLING_NS);
  return is_done;
}

bool dacDisable(uint8_t pin) { return host_analog_stop_writing(pin); }
#endif

#if SOC_TOUCH_SENSOR_NUM
namespace {
constexpr uint64_t MEASURING_NS = 500000;
// Typical readings. The first ESP32's falls at a touch, and its threshold is a reading.
// The later chips' rises, and their threshold is the size of the rise.
#if CONFIG_IDF_TARGET_ESP32
constexpr touch_value_t UNTOUCHED = 70, TOUCHED = 10;
bool separates(touch_value_t threshold) { return threshold > TOUCHED && threshold <= UNTOUCHED; }
#else
constexpr touch_value_t UNTOUCHED = 25000, TOUCHED = 90000;
bool separates(touch_value_t threshold) { return threshold < TOUCHED - UNTOUCHED; }
#endif

SimCallback touch_handlers[SOC_GPIO_PIN_COUNT];

bool openPad(uint8_t pin, touch_value_t threshold) {
  if (!separates(threshold)) {
    sim_warn("The threshold %u tells no touch here, where a pad reads %u, or %u when touched.",
             (unsigned)threshold, (unsigned)UNTOUCHED, (unsigned)TOUCHED);
  }
  return host_analog_open_touch(pin) && separates(threshold);
}

void onTouch(void *pin) {
#if CONFIG_IDF_TARGET_ESP32
  if (host_analog_is_touched((int)pin) != 1) return;
#endif
  touch_handlers[(int)pin]();
}

void attachToPad(uint8_t pin, SimCallback handler, touch_value_t threshold) {
  if (!openPad(pin, threshold)) return;
  touch_handlers[pin] = handler;
  host_analog_listen_for_touch(pin, onTouch);
}
}  // namespace

touch_value_t touchRead(uint8_t pin) {
  if (host_analog_is_touched(pin) == NOT_OPEN && !host_analog_open_touch(pin)) return 0;
  sim_spend_ns(MEASURING_NS);
  return host_analog_is_touched(pin) == 1 ? TOUCHED : UNTOUCHED;
}

void touchAttachInterrupt(uint8_t pin, void (*handler)(), touch_value_t threshold) {
  attachToPad(pin, handler, threshold);
}

void touchAttachInterruptArg(uint8_t pin, void (*handler)(void *), void *argument, touch_value_t threshold) {
  attachToPad(pin, {handler, argument}, threshold);
}

void touchDetachInterrupt(uint8_t pin) {
  if (host_analog_is_touched(pin) != NOT_OPEN) host_analog_listen_for_touch(pin, nullptr);
}

void touchSleepWakeUpEnable(uint8_t pin, touch_value_t threshold) {
  if (!openPad(pin, threshold)) return;
  host_sleep_wake_on_pins(ESP_SLEEP_WAKEUP_TOUCHPAD, BIT64(pin), LOW, true);
  host_sleep_enable(ESP_SLEEP_WAKEUP_TOUCHPAD);
}

esp_err_t esp_sleep_enable_touchpad_wakeup() {
  for (int pin = 0; pin < SOC_GPIO_PIN_COUNT; pin++) {
    if (touch_handlers[pin]) host_sleep_wake_on_pins(ESP_SLEEP_WAKEUP_TOUCHPAD, BIT64(pin), LOW, true);
  }
  host_sleep_enable(ESP_SLEEP_WAKEUP_TOUCHPAD);
  return ESP_OK;
}

#if !CONFIG_IDF_TARGET_ESP32
bool touchInterruptGetLastStatus(uint8_t pin) { return host_analog_is_touched(pin) == 1; }
#endif
#endif
