#pragma once
#if SIM_CORE_VERSION >= 3
#error "esp32/sha.h is only in version 2 of the ESP32 core. Version 3 has sha/sha_parallel_engine.h"
#endif
#include "sha/sha_parallel_engine.h"
