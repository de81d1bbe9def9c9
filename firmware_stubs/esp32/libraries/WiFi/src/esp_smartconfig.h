// SmartConfig's types. Libraries compile with them, and starting it is refused.
#pragma once
#include <esp_err.h>
#include <refusal.h>

typedef enum { SC_TYPE_ESPTOUCH, SC_TYPE_AIRKISS, SC_TYPE_ESPTOUCH_AIRKISS, SC_TYPE_ESPTOUCH_V2 } smartconfig_type_t;

typedef struct {
  uint8_t ssid[32], password[64];
  smartconfig_type_t type;
} smartconfig_event_got_ssid_pswd_t;

static inline esp_err_t esp_smartconfig_get_rvd_data(uint8_t *data, uint8_t size) SIM_REFUSES
