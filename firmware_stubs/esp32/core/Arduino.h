// The Arduino API as the ESP32 core has it.
#ifndef Arduino_h
#define Arduino_h

#include <assert.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "binary.h"
#include "esp32-hal-date.h"
#include "esp32-hal-log.h"
#include "esp32-hal-time.h"
#include "esp32-hal.h"
#include "esp_arduino_version.h"
#include "esp_attr.h"
#include "esp_heap_caps.h"
#include "esp_system.h"
#include "freertos/FreeRTOS.h"
#include "freertos/event_groups.h"
#include "freertos/semphr.h"
#include "freertos/task.h"
#include "freertos/timers.h"
#include "pgmspace.h"
#include "pins_arduino.h"
#include "rom/ets_sys.h"
#include "stdlib_noniso.h"

// On the chip, newlib's stdio.h brings these in from sys/types.h.
typedef unsigned char u_char;
typedef unsigned short u_short, ushort;
typedef unsigned int u_int, uint;
typedef unsigned long u_long, ulong;

#define PI 3.1415926535897932384626433832795
#define HALF_PI 1.5707963267948966192313216916398
#define TWO_PI 6.283185307179586476925286766559
#define DEG_TO_RAD 0.017453292519943295769236907684886
#define RAD_TO_DEG 57.295779513082320876798154814105
#define EULER 2.718281828459045235360287471352

#define SERIAL 0x0
#define DISPLAY 0x1
#define LSBFIRST 0
#define MSBFIRST 1
#define DEFAULT 1
#define EXTERNAL 0

#define _min(a, b) ((a) < (b) ? (a) : (b))
#define _max(a, b) ((a) > (b) ? (a) : (b))
#define _abs(x) ((x) > 0 ? (x) : -(x))
#define _round(x) ((x) >= 0 ? (long)((x) + 0.5) : (long)((x)-0.5))
#define constrain(x, low, high) ((x) < (low) ? (low) : ((x) > (high) ? (high) : (x)))
#define radians(angle) ((angle)*DEG_TO_RAD)
#define degrees(angle) ((angle)*RAD_TO_DEG)
#define sq(x) ((x) * (x))

#define sei() portENABLE_INTERRUPTS()
#define cli() portDISABLE_INTERRUPTS()
#define interrupts() sei()
#define noInterrupts() cli()

#define clockCyclesPerMicrosecond() (F_CPU / 1000000L)
#define clockCyclesToMicroseconds(cycles) ((cycles) / clockCyclesPerMicrosecond())
#define microsecondsToClockCycles(duration) ((duration)*clockCyclesPerMicrosecond())

#define lowByte(w) ((uint8_t)((w)&0xff))
#define highByte(w) ((uint8_t)((w) >> 8))
#define bit(place) (1UL << (place))
#define _BV(place) (1UL << (place))
#define bitRead(value, place) (((value) >> (place)) & 0x01)
#define bitSet(value, place) ((value) |= (1UL << (place)))
#define bitClear(value, place) ((value) &= ~(1UL << (place)))
#define bitToggle(value, place) ((value) ^= (1UL << (place)))
#define bitWrite(value, place, level) ((level) ? bitSet(value, place) : bitClear(value, place))

typedef bool boolean;
typedef uint8_t byte;
typedef unsigned int word;

#ifdef __cplusplus

#include <algorithm>
#include <cmath>
#include <functional>

#include "Client.h"
#include "Esp.h"
#include "HardwareSerial.h"
#include "IPAddress.h"
#include "Server.h"
#include "Udp.h"
#include "WCharacter.h"
#include "WMath.h"
#include "WString.h"

using std::abs;
using std::isinf;
using std::isnan;
using std::max;
using std::min;
using std::round;

// On the chip size_t is unsigned int. Here it is unsigned long.
inline unsigned long min(unsigned a, unsigned long b) { return b < a ? b : a; }
inline unsigned long min(unsigned long a, unsigned b) { return b < a ? b : a; }
inline unsigned long max(unsigned a, unsigned long b) { return a < b ? b : a; }
inline unsigned long max(unsigned long a, unsigned b) { return a < b ? b : a; }

void setup();
void loop();

size_t getArduinoLoopTaskStackSize();
#define SET_LOOP_TASK_STACK_SIZE(bytes) \
  size_t getArduinoLoopTaskStackSize() { return bytes; }

#endif

#endif
