#define SIM_ALL_VERSIONS
#include "esp32-hal-ledc.h"

#include "sim/callback.h"
#include "soc/soc_caps.h"

extern "C" {
SIM_IMPORT(ledc.attach) bool host_ledc_attach(int pin, uint32_t frequency_hz, int bits);
SIM_IMPORT(ledc.attach_channel) bool host_ledc_attach_channel(int pin, uint32_t frequency_hz, int bits, int channel);
SIM_IMPORT(ledc.detach) bool host_ledc_detach(int pin);
SIM_IMPORT(ledc.invert) bool host_ledc_invert(int pin, bool is_inverted);
SIM_IMPORT(ledc.write_channel) bool host_ledc_write_channel(int channel, uint32_t duty);
SIM_IMPORT(ledc.analog_write) void host_ledc_analog_write(int pin, int duty, uint32_t frequency_hz, int bits);
SIM_IMPORT(ledc.change_pin) void host_ledc_change_pin(int pin, uint32_t frequency_hz, int bits);
SIM_IMPORT(ledc.change_analog) void host_ledc_change_analog(uint32_t frequency_hz, int bits);
SIM_IMPORT(ledc.fade)
bool host_ledc_fade(int pin, uint32_t from, uint32_t to, uint64_t duration_ns, SimHandler handler, void *argument);
SIM_IMPORT(ledc.set_up) uint32_t host_ledc_set_up(int channel, uint32_t frequency_hz, int bits);
SIM_IMPORT(ledc.attach_pin) void host_ledc_attach_pin(int pin, int channel);
SIM_IMPORT(ledc.write) bool host_ledc_write(int target, uint32_t duty);
SIM_IMPORT(ledc.change) uint32_t host_ledc_change(int target, uint32_t frequency_hz, int bits);
SIM_IMPORT(ledc.write_tone) uint32_t host_ledc_write_tone(int target, uint32_t frequency_hz);
SIM_IMPORT(ledc.read) uint32_t host_ledc_read(int target);
SIM_IMPORT(ledc.read_frequency) uint32_t host_ledc_read_frequency(int target);
SIM_IMPORT(ledc.would_keep) bool host_ledc_would_keep(int target, uint32_t duty, bool is_pin);
SIM_IMPORT(tone.lasting_hz) int host_tone_lasting_hz(int pin);
SIM_IMPORT(tone.play) void host_tone_play(int pin, uint32_t frequency_hz, uint32_t duration_ms);
SIM_IMPORT(tone.stop) void host_tone_stop(int pin);
}

namespace {
constexpr uint64_t UPDATE_NS = 4000;
uint32_t analog_frequency_hz = 1000;
uint8_t analog_bits = 8;

// Sketches repeat these calls in every loop(). One that changes nothing counts as polling.
bool isRepeated(uint8_t target, uint32_t duty, bool is_pin) {
  static struct {
    uint32_t duty;
    SimAnswer would_keep;
  } writes[2][SOC_GPIO_PIN_COUNT];
  sim_spend_ns(UPDATE_NS);
  if (target >= SOC_GPIO_PIN_COUNT) return false;
  auto &last = writes[is_pin][target];
  bool is_same = last.duty == duty;
  last.duty = duty;
  return is_same && SIM_POLL(last.would_keep, host_ledc_would_keep(target, duty, is_pin));
}

bool isLasting(uint8_t pin, int frequency_hz) {
  static SimAnswer lasting_hz[SOC_GPIO_PIN_COUNT];
  sim_spend_ns(UPDATE_NS);
  return pin < SOC_GPIO_PIN_COUNT && SIM_POLL(lasting_hz[pin], host_tone_lasting_hz(pin)) == frequency_hz;
}

bool fade(uint8_t pin, uint32_t from, uint32_t to, int duration_ms, SimCallback handler) {
  static SimCallback handlers[SOC_GPIO_PIN_COUNT];
  if (pin >= SOC_GPIO_PIN_COUNT || duration_ms < 0) return false;
  handlers[pin] = handler;
  auto ended = [](void *number) { handlers[(int)number](); };
  return host_ledc_fade(pin, from, to, duration_ms * 1000000ull, ended, (void *)(int)pin);
}
}  // namespace

bool ledcWrite(uint8_t target, uint32_t duty) {
  return isRepeated(target, duty, false) || host_ledc_write(target, duty);
}

bool ledcWriteChannel(uint8_t channel, uint32_t duty) {
  sim_spend_ns(UPDATE_NS);
  return host_ledc_write_channel(channel, duty);
}

void analogWrite(uint8_t pin, int duty) {
  if (!isRepeated(pin, duty, true)) host_ledc_analog_write(pin, duty, analog_frequency_hz, analog_bits);
}

uint32_t ledcWriteNote(uint8_t target, note_t note, uint8_t octave) {
  static const uint16_t OCTAVE_8_HZ[NOTE_MAX] = {4186, 4435, 4699, 4978, 5274, 5588,
                                                 5920, 6272, 6645, 7040, 7459, 7902};
  return octave <= 8 && note < NOTE_MAX ? ledcWriteTone(target, OCTAVE_8_HZ[note] >> (8 - octave)) : 0;
}

uint32_t ledcWriteTone(uint8_t target, uint32_t frequency_hz) { return host_ledc_write_tone(target, frequency_hz); }
uint32_t ledcRead(uint8_t target) { return host_ledc_read(target); }
uint32_t ledcReadFreq(uint8_t target) { return host_ledc_read_frequency(target); }
bool ledcAttach(uint8_t pin, uint32_t frequency_hz, uint8_t bits) { return host_ledc_attach(pin, frequency_hz, bits); }
bool ledcDetach(uint8_t pin) { return host_ledc_detach(pin); }
bool ledcOutputInvert(uint8_t pin, bool is_inverted) { return host_ledc_invert(pin, is_inverted); }
void ledcAttachPin(uint8_t pin, uint8_t channel) { host_ledc_attach_pin(pin, channel); }
void ledcDetachPin(uint8_t pin) { host_ledc_detach(pin); }

uint32_t ledcChangeFrequency(uint8_t target, uint32_t frequency_hz, uint8_t bits) {
  return host_ledc_change(target, frequency_hz, bits);
}

bool ledcAttachChannel(uint8_t pin, uint32_t frequency_hz, uint8_t bits, uint8_t channel) {
  return host_ledc_attach_channel(pin, frequency_hz, bits, channel);
}

uint32_t ledcSetup(uint8_t channel, uint32_t frequency_hz, uint8_t bits) {
  return host_ledc_set_up(channel, frequency_hz, bits);
}

bool ledcFade(uint8_t pin, uint32_t from, uint32_t to, int duration_ms) { return fade(pin, from, to, duration_ms, {}); }

bool ledcFadeWithInterrupt(uint8_t pin, uint32_t from, uint32_t to, int duration_ms, void (*handler)()) {
  return fade(pin, from, to, duration_ms, handler);
}

bool ledcFadeWithInterruptArg(uint8_t pin, uint32_t from, uint32_t to, int duration_ms, void (*handler)(void *),
                              void *argument) {
  return fade(pin, from, to, duration_ms, {handler, argument});
}

void analogWriteFrequency(uint8_t pin, uint32_t frequency_hz) {
  host_ledc_change_pin(pin, analog_frequency_hz = frequency_hz, 0);
}

void analogWriteResolution(uint8_t pin, uint8_t bits) { host_ledc_change_pin(pin, 0, analog_bits = bits); }

void analogWriteFrequency(uint32_t frequency_hz) {
  analog_frequency_hz = frequency_hz;
  host_ledc_change_analog(frequency_hz, analog_bits);
}

void analogWriteResolution(uint8_t bits) {
  analog_bits = bits;
  host_ledc_change_analog(analog_frequency_hz, bits);
}

void tone(uint8_t pin, unsigned int frequency_hz, unsigned long duration_ms) {
  if (!isLasting(pin, frequency_hz) || duration_ms || !frequency_hz) host_tone_play(pin, frequency_hz, duration_ms);
}

void noTone(uint8_t pin) {
  if (!isLasting(pin, 0)) host_tone_stop(pin);
}
