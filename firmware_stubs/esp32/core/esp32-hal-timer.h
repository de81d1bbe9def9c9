// The hardware timers.
#pragma once
#include "sim/host.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct timer_struct_t hw_timer_t;

void timerEnd(hw_timer_t *timer);
void timerStart(hw_timer_t *timer);
void timerStop(hw_timer_t *timer);
void timerRestart(hw_timer_t *timer);
void timerWrite(hw_timer_t *timer, uint64_t count);
uint64_t timerRead(hw_timer_t *timer);
uint64_t timerReadMicros(hw_timer_t *timer);
uint64_t timerReadMillis(hw_timer_t *timer);
double timerReadSeconds(hw_timer_t *timer);
void timerDetachInterrupt(hw_timer_t *timer);

#if SIM_CORE_VERSION >= 3 || defined(SIM_ALL_VERSIONS)
hw_timer_t *timerBegin(uint32_t frequency_hz);
uint32_t timerGetFrequency(hw_timer_t *timer);
void timerAttachInterrupt(hw_timer_t *timer, void (*handler)(void));
void timerAttachInterruptArg(hw_timer_t *timer, void (*handler)(void *), void *argument);
void timerAlarm(hw_timer_t *timer, uint64_t count, bool reloads, uint64_t reload_count);
#endif

#if SIM_CORE_VERSION == 2 || defined(SIM_ALL_VERSIONS)
#define timerReadMilis timerReadMillis
void timerAlarmWrite(hw_timer_t *timer, uint64_t count, bool reloads);
void timerAlarmEnable(hw_timer_t *timer);
void timerAlarmDisable(hw_timer_t *timer);
bool timerAlarmEnabled(hw_timer_t *timer);
uint64_t timerAlarmRead(hw_timer_t *timer);
void timerSetAutoReload(hw_timer_t *timer, bool reloads);
bool timerGetAutoReload(hw_timer_t *timer);
void timerSetDivider(hw_timer_t *timer, uint16_t divider);
uint16_t timerGetDivider(hw_timer_t *timer);
bool timerStarted(hw_timer_t *timer);
#endif

#ifdef __cplusplus
}

extern "C++" {
#if SIM_CORE_VERSION == 2 || defined(SIM_ALL_VERSIONS)
hw_timer_t *timerBegin(uint8_t number, uint16_t divider, bool counts_up);
void timerAttachInterrupt(hw_timer_t *timer, void (*handler)(void), bool on_edge);
#endif
}
#endif
