// The version that sketches and libraries see.
#pragma once

#include "esp_idf_version.h"

#define ESP_ARDUINO_VERSION_MINOR 0
#if SIM_CORE_VERSION == 2
#define ESP_ARDUINO_VERSION_MAJOR 2
#define ESP_ARDUINO_VERSION_PATCH 17
#define ESP_ARDUINO_VERSION_STR "2.0.17"
#else
#define ESP_ARDUINO_VERSION_MAJOR 3
#define ESP_ARDUINO_VERSION_PATCH 7
#define ESP_ARDUINO_VERSION_STR "3.0.7"
#endif
#define ESP_ARDUINO_VERSION_VAL(major, minor, patch) ((major) << 16 | (minor) << 8 | (patch))
#define ESP_ARDUINO_VERSION \
  ESP_ARDUINO_VERSION_VAL(ESP_ARDUINO_VERSION_MAJOR, ESP_ARDUINO_VERSION_MINOR, ESP_ARDUINO_VERSION_PATCH)
