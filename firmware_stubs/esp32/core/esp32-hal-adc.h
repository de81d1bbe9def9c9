// Analog inputs.
#pragma once
#include "sim/host.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { ADC_0db, ADC_2_5db, ADC_6db, ADC_11db, ADC_ATTENDB_MAX } adc_attenuation_t;

uint16_t analogRead(uint8_t pin);
uint32_t analogReadMilliVolts(uint8_t pin);
void analogReadResolution(uint8_t bits);
void analogSetWidth(uint8_t bits);
void analogSetAttenuation(adc_attenuation_t attenuation);
void analogSetPinAttenuation(uint8_t pin, adc_attenuation_t attenuation);
#if SIM_CORE_VERSION == 2 || defined(SIM_ALL_VERSIONS)
bool adcAttachPin(uint8_t pin);
#endif
int8_t digitalPinToAnalogChannel(uint8_t pin);

int hallRead(void) SIM_NOT_SIMULATED;
bool analogContinuous(const uint8_t pins[], size_t count, uint32_t conversions, uint32_t frequency_hz,
                      void (*handler)(void)) SIM_NOT_SIMULATED;

#ifdef __cplusplus
}
#endif
