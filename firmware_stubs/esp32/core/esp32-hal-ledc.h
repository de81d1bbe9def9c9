// PWM. Where version 3 takes a pin and version 2 a channel, `target` is whichever was set up.
#pragma once
#include "sim/host.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
  NOTE_C, NOTE_Cs, NOTE_D, NOTE_Eb, NOTE_E, NOTE_F, NOTE_Fs, NOTE_G, NOTE_Gs, NOTE_A, NOTE_Bb, NOTE_B, NOTE_MAX
} note_t;

bool ledcWrite(uint8_t target, uint32_t duty);
uint32_t ledcWriteTone(uint8_t target, uint32_t frequency_hz);
uint32_t ledcWriteNote(uint8_t target, note_t note, uint8_t octave);
uint32_t ledcRead(uint8_t target);
uint32_t ledcReadFreq(uint8_t target);
uint32_t ledcChangeFrequency(uint8_t target, uint32_t frequency_hz, uint8_t bits);
void analogWrite(uint8_t pin, int duty);

#if SIM_CORE_VERSION >= 3 || defined(SIM_ALL_VERSIONS)
bool ledcAttach(uint8_t pin, uint32_t frequency_hz, uint8_t bits);
bool ledcAttachChannel(uint8_t pin, uint32_t frequency_hz, uint8_t bits, uint8_t channel);
bool ledcWriteChannel(uint8_t channel, uint32_t duty);
bool ledcDetach(uint8_t pin);
bool ledcOutputInvert(uint8_t pin, bool is_inverted);
bool ledcFade(uint8_t pin, uint32_t from, uint32_t to, int duration_ms);
bool ledcFadeWithInterrupt(uint8_t pin, uint32_t from, uint32_t to, int duration_ms, void (*handler)(void));
bool ledcFadeWithInterruptArg(uint8_t pin, uint32_t from, uint32_t to, int duration_ms,
                              void (*handler)(void *), void *argument);
void analogWriteFrequency(uint8_t pin, uint32_t frequency_hz);
void analogWriteResolution(uint8_t pin, uint8_t bits);
#endif

#if SIM_CORE_VERSION == 2 || defined(SIM_ALL_VERSIONS)
uint32_t ledcSetup(uint8_t channel, uint32_t frequency_hz, uint8_t bits);
void ledcAttachPin(uint8_t pin, uint8_t channel);
void ledcDetachPin(uint8_t pin);
#endif

#ifdef __cplusplus
}

extern "C++" {
#if SIM_CORE_VERSION == 2 || defined(SIM_ALL_VERSIONS)
void analogWriteFrequency(uint32_t frequency_hz);
void analogWriteResolution(uint8_t bits);
#endif

void tone(uint8_t pin, unsigned int frequency_hz, unsigned long duration_ms = 0);
void noTone(uint8_t pin);
}
#endif
