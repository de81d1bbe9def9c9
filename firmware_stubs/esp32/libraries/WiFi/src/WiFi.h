// The radio: a station on the virtual network, an access point, scans and events.
#pragma once
#include <Arduino.h>
#include <IPAddress.h>

#include <functional>

#include "WiFiClient.h"
#include "WiFiServer.h"
#include "WiFiType.h"
#include "WiFiUdp.h"

typedef void (*NetworkEventCb)(arduino_event_id_t event);
typedef void (*NetworkEventSysCb)(arduino_event_t *event);
typedef std::function<void(arduino_event_id_t event, arduino_event_info_t info)> NetworkEventFuncCb;
typedef NetworkEventCb WiFiEventCb;
typedef NetworkEventSysCb WiFiEventSysCb;
typedef NetworkEventFuncCb WiFiEventFuncCb;

// What `WiFi` and `Network` both offer.
class NetworkManager {
public:
  static int hostByName(const char *name, IPAddress &address);
  static const char *getHostname();
  static bool setHostname(const char *name);
  static bool hostname(const String &name) { return setHostname(name.c_str()); }
  static uint8_t *macAddress(uint8_t *mac);
  static String macAddress();

  // Handlers run in a task of their own.
  static network_event_handle_t onEvent(NetworkEventCb handler, arduino_event_id_t event = ARDUINO_EVENT_MAX);
  static network_event_handle_t onEvent(NetworkEventSysCb handler, arduino_event_id_t event = ARDUINO_EVENT_MAX);
  static network_event_handle_t onEvent(NetworkEventFuncCb handler, arduino_event_id_t event = ARDUINO_EVENT_MAX);
  static void removeEvent(NetworkEventCb handler, arduino_event_id_t event = ARDUINO_EVENT_MAX);
  static void removeEvent(network_event_handle_t handle);
  static const char *eventName(arduino_event_id_t event) SIM_NOT_SIMULATED;

  static bool begin();
  static bool isOnline();
};

class WiFiClass : public NetworkManager {
public:
  static bool mode(wifi_mode_t mode);
  static wifi_mode_t getMode();
  bool enableSTA(bool is_on) { return enable(WIFI_STA, is_on); }
  bool enableAP(bool is_on) { return enable(WIFI_AP, is_on); }
  void persistent(bool is_kept) { is_persistent_ = is_kept; }
  bool setSleep(bool is_on) { return setSleep(is_on ? WIFI_PS_MIN_MODEM : WIFI_PS_NONE); }
  bool setSleep(wifi_ps_type_t kind) { return sleep_ = kind, true; }
  wifi_ps_type_t getSleep() { return sleep_; }
  bool setTxPower(wifi_power_t power) { return power_ = power, getMode() != WIFI_OFF; }
  wifi_power_t getTxPower() { return power_; }

  wl_status_t begin(const char *ssid, const char *password = nullptr, int32_t channel = 0,
                    const uint8_t *bssid = nullptr, bool connects = true);
  wl_status_t begin(const String &ssid, const String &password = "", int32_t channel = 0,
                    const uint8_t *bssid = nullptr, bool connects = true) {
    return begin(ssid.c_str(), password.c_str(), channel, bssid, connects);
  }
  wl_status_t begin();
  bool config(IPAddress ip, IPAddress gateway, IPAddress netmask, IPAddress dns1 = {}, IPAddress dns2 = {});
  bool setDNS(IPAddress dns1, IPAddress dns2 = {});
  bool reconnect();
  bool disconnect(bool turns_off = false, bool forgets = false, unsigned long timeout_ms = 100);
  bool disconnectAsync(bool turns_off = false, bool forgets = false) { return disconnect(turns_off, forgets); }
  bool eraseAP();
  bool setAutoReconnect(bool is_on);
  bool getAutoReconnect() { return rejoins_; }
  static wl_status_t status();
  bool isConnected() { return status() == WL_CONNECTED; }
  uint8_t waitForConnectResult(unsigned long timeout_ms = 60000);

  IPAddress localIP();
  IPAddress gatewayIP();
  IPAddress subnetMask();
  IPAddress dnsIP(uint8_t index = 0);
  IPAddress networkID() { return localIP() & subnetMask(); }
  IPAddress broadcastIP() { return localIP() | ~subnetMask(); }
  uint8_t subnetCIDR() { return __builtin_popcount(subnetMask()); }
  String SSID() const { return status() == WL_CONNECTED ? ssid_ : String(); }
  // Not in the real class: the network that begin() would join.
  String configuredSSID() const;
  String psk() const { return password_; }
  uint8_t *BSSID();
  String BSSIDstr();
  int8_t RSSI();
  int32_t channel();
  void printDiag(Print &out);

  bool softAP(const char *ssid, const char *password = nullptr, int channel = 1, int is_hidden = 0,
              int most_stations = 4);
  bool softAP(const String &ssid, const String &password = "", int channel = 1, int is_hidden = 0,
              int most_stations = 4) {
    return softAP(ssid.c_str(), password.c_str(), channel, is_hidden, most_stations);
  }
  bool softAPConfig(IPAddress ip, IPAddress gateway, IPAddress netmask, IPAddress first_lease = {},
                    IPAddress dns = {});
  bool softAPdisconnect(bool turns_off = false);
  IPAddress softAPIP();
  String softAPSSID() const { return access_point_ssid_; }
  uint8_t *softAPmacAddress(uint8_t *mac);
  String softAPmacAddress();
  uint8_t softAPgetStationNum();
  const char *softAPgetHostname() SIM_REFUSES
  bool softAPsetHostname(const char *name) SIM_REFUSES

  int16_t scanNetworks(bool is_async = false, bool shows_hidden = false, bool is_passive = false,
                       uint32_t ms_per_channel = 300, uint8_t channel = 0);
  int16_t scanComplete();
  void scanDelete();
  String SSID(uint8_t index);
  int32_t RSSI(uint8_t index);
  int32_t channel(uint8_t index);
  uint8_t *BSSID(uint8_t index);
  String BSSIDstr(uint8_t index);
  wifi_auth_mode_t encryptionType(uint8_t index);

  bool beginSmartConfig(smartconfig_type_t type = SC_TYPE_ESPTOUCH, char *key = nullptr) SIM_REFUSES
  bool smartConfigDone() SIM_REFUSES
  bool stopSmartConfig() SIM_REFUSES
  bool enableIPv6(bool is_on = true) SIM_NOT_SIMULATED;
  bool enableIpV6() SIM_NOT_SIMULATED;
  bool enableLongRange(bool is_on) SIM_NOT_SIMULATED;
  int setChannel(uint8_t channel, int second = 0) SIM_NOT_SIMULATED;
  void setMinSecurity(wifi_auth_mode_t least) SIM_NOT_SIMULATED;
  static struct Interface STA SIM_NOT_SIMULATED;
  static struct Interface AP SIM_NOT_SIMULATED;

private:
  friend arduino_event_info_t sim_event_info(arduino_event_id_t event, uint8_t reason);
  bool enable(wifi_mode_t part, bool is_on) { return mode(wifi_mode_t(is_on ? getMode() | part : getMode() & ~part)); }

  String ssid_, password_, access_point_ssid_;
  IPAddress gateway_, netmask_, dns_[2];
  uint8_t bssid_[6] = {};
  wifi_ps_type_t sleep_ = WIFI_PS_MIN_MODEM;
  wifi_power_t power_ = WIFI_POWER_19_5dBm;
  bool rejoins_ = true, is_persistent_ = true;
};

typedef WiFiClass WiFiGenericClass;

extern WiFiClass WiFi;
extern NetworkManager Network;
