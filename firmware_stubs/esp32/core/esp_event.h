// ESP-IDF's event loop. Each call is refused when it is made, and WiFi.onEvent works in its place.
#pragma once
#include "esp_err.h"
#include "refusal.h"

typedef const char *esp_event_base_t;
typedef void (*esp_event_handler_t)(void *argument, esp_event_base_t base, int32_t id, void *data);
#define ESP_EVENT_ANY_ID -1

static inline esp_err_t esp_event_loop_create_default(void) SIM_REFUSES
static inline esp_err_t esp_event_handler_register(esp_event_base_t base, int32_t id, esp_event_handler_t handler,
                                                   void *argument) SIM_REFUSES
