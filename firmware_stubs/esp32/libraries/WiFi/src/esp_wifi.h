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

typedef enum { WIFI_COUNTRY_POLICY_AUTO, WIFI_COUNTRY_POLICY_MANUAL } wifi_country_policy_t;
typedef struct {
  char cc[3];
  uint8_t schan, nchan;
  int8_t max_tx_power;
  wifi_country_policy_t policy;
} wifi_country_t;
#define CONFIG_ESP32_PHY_MAX_WIFI_TX_POWER 20
typedef struct {
  uint8_t ssid[32], password[64];
} wifi_sta_config_t;
typedef struct {
  uint8_t ssid[32], password[64], ssid_len, channel;
  wifi_auth_mode_t authmode;
  uint8_t ssid_hidden, max_connection;
  uint16_t beacon_interval;
} wifi_ap_config_t;
typedef union {
  wifi_ap_config_t ap;
  wifi_sta_config_t sta;
} wifi_config_t;
typedef struct {
  uint8_t ssid[33], primary;
  int8_t rssi;
} wifi_ap_record_t;
#define ESP_ERR_WIFI_NOT_CONNECT 0x300F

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
inline esp_err_t esp_wifi_start() { return SIM_WITH_RADIO(true); }

inline esp_err_t esp_wifi_get_config(wifi_interface_t interface, wifi_config_t *config) {
  if (interface != WIFI_IF_STA) sim_not_simulated("esp_wifi_get_config for the access point");
  *config = {};
  strncpy((char *)config->sta.ssid, WiFi.configuredSSID().c_str(), sizeof config->sta.ssid);
  strncpy((char *)config->sta.password, WiFi.psk().c_str(), sizeof config->sta.password);
  return SIM_WITH_RADIO(true);
}
inline esp_err_t esp_wifi_sta_get_ap_info(wifi_ap_record_t *router) {
  if (!WiFi.isConnected()) return ESP_ERR_WIFI_NOT_CONNECT;
  *router = {{}, (uint8_t)WiFi.channel(), WiFi.RSSI()};
  strlcpy((char *)router->ssid, WiFi.SSID().c_str(), sizeof router->ssid);
  return ESP_OK;
}

inline esp_err_t esp_wifi_get_country(wifi_country_t *country) SIM_REFUSES
inline esp_err_t esp_wifi_set_country(const wifi_country_t *country) SIM_REFUSES
inline esp_err_t esp_wifi_set_country_code(const char *code, bool follows_router) SIM_REFUSES
inline esp_err_t esp_wifi_deinit() SIM_REFUSES
inline esp_err_t esp_wifi_restore() SIM_REFUSES
inline esp_err_t esp_wifi_set_mac(wifi_interface_t interface, const uint8_t mac[6]) SIM_REFUSES
inline esp_err_t esp_wifi_set_channel(uint8_t channel, wifi_second_chan_t second) SIM_REFUSES
inline esp_err_t esp_wifi_set_protocol(wifi_interface_t interface, uint8_t protocols) SIM_REFUSES
inline esp_err_t esp_wifi_set_promiscuous(bool is_on) SIM_REFUSES
}
