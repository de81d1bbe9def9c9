// The basic calls of ESP-IDF's WiFi driver, on the radio that `WiFi` starts.
#pragma once

// Sketches often include this inside extern "C".
extern "C++" {
#include <WiFi.h>
#include <esp_mac.h>
#include <refusal.h>

#define ESP_ERR_WIFI_NOT_INIT 0x3001
typedef enum { WIFI_IF_STA, WIFI_IF_AP } wifi_interface_t;
#define ESP_IF_WIFI_STA WIFI_IF_STA
#define ESP_IF_WIFI_AP WIFI_IF_AP
typedef enum { WIFI_SECOND_CHAN_NONE, WIFI_SECOND_CHAN_ABOVE, WIFI_SECOND_CHAN_BELOW } wifi_second_chan_t;

#define SIM_WITH_RADIO(...) (WiFi.getMode() == WIFI_OFF ? ESP_ERR_WIFI_NOT_INIT : (__VA_ARGS__) ? ESP_OK : ESP_FAIL)

inline esp_err_t esp_wifi_get_mac(wifi_interface_t interface, uint8_t mac[6]) {
  return SIM_WITH_RADIO(!esp_read_mac(mac, interface == WIFI_IF_AP ? ESP_MAC_WIFI_SOFTAP : ESP_MAC_WIFI_STA));
}
inline esp_err_t esp_wifi_get_mode(wifi_mode_t *mode) { return SIM_WITH_RADIO(*mode = WiFi.getMode()); }
inline esp_err_t esp_wifi_set_mode(wifi_mode_t mode) { return SIM_WITH_RADIO(WiFi.mode(mode)); }
inline esp_err_t esp_wifi_set_ps(wifi_ps_type_t kind) { return SIM_WITH_RADIO(WiFi.setSleep(kind)); }
inline esp_err_t esp_wifi_get_ps(wifi_ps_type_t *kind) { return SIM_WITH_RADIO(*kind = WiFi.getSleep(), true); }
inline esp_err_t esp_wifi_set_max_tx_power(int8_t power) { return SIM_WITH_RADIO(WiFi.setTxPower((wifi_power_t)power)); }
inline esp_err_t esp_wifi_get_max_tx_power(int8_t *power) { return SIM_WITH_RADIO(*power = WiFi.getTxPower(), true); }
inline esp_err_t esp_wifi_connect() { return SIM_WITH_RADIO(WiFi.reconnect()); }
inline esp_err_t esp_wifi_disconnect() { return SIM_WITH_RADIO(WiFi.disconnect(), true); }
inline esp_err_t esp_wifi_stop() { return SIM_WITH_RADIO(WiFi.mode(WIFI_OFF)); }

inline esp_err_t esp_wifi_start() SIM_REFUSES
inline esp_err_t esp_wifi_deinit() SIM_REFUSES
inline esp_err_t esp_wifi_restore() SIM_REFUSES
inline esp_err_t esp_wifi_set_mac(wifi_interface_t interface, const uint8_t mac[6]) SIM_REFUSES
inline esp_err_t esp_wifi_set_channel(uint8_t channel, wifi_second_chan_t second) SIM_REFUSES
inline esp_err_t esp_wifi_set_protocol(wifi_interface_t interface, uint8_t protocols) SIM_REFUSES
inline esp_err_t esp_wifi_set_promiscuous(bool is_on) SIM_REFUSES
}
