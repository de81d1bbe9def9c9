// What FreeRTOS has of its port.
#pragma once
#include "freertos/FreeRTOS.h"
