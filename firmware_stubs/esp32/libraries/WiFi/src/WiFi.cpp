#include "WiFi.h"

#include "NetworkHost.h"
#include "WiFiMulti.h"

static const size_t MOST_SSID_BYTES = 32, LEAST_PASSWORD_BYTES = 8, MOST_PASSWORD_BYTES = 64;

WiFiClass WiFi __attribute__((init_priority(200)));
NetworkManager Network;

static wifi_mode_t current_mode = WIFI_OFF;
static bool is_started = false;
static char host_name[32];
// The driver's buffers and tasks, and lwIP's.
static SimHeapShare<10, 5000> driver_memory;

static SimLink describe() {
  SimLink link;
  host_wifi_describe(&link);
  return link;
}

static SimAccessPoint access_point(int index) {
  SimAccessPoint found = {};
  host_wifi_access_point(index, &found);
  return found;
}

static String macText(const uint8_t *mac) {
  char text[18];
  snprintf(text, sizeof text, "%02X:%02X:%02X:%02X:%02X:%02X", mac[0], mac[1], mac[2], mac[3], mac[4], mac[5]);
  return text;
}

static bool isUsable(const char *ssid, const char *password) {
  if (ssid && *ssid && strlen(ssid) <= MOST_SSID_BYTES && (!password || strlen(password) <= MOST_PASSWORD_BYTES)) {
    return true;
  }
  sim_warn("A WiFi name must have 1 to 32 bytes, and a password at most 64.");
  return false;
}

void sim_require_network() {
  if (!is_started) {
    sim_crash("The program used the network before WiFi.begin(), WiFi.softAP() or WiFi.mode(). "
              "The chip stops with \"Invalid mbox\".");
  }
}

bool NetworkManager::begin() { return is_started = true; }
bool NetworkManager::isOnline() { return WiFi.isConnected(); }

int NetworkManager::hostByName(const char *name, IPAddress &address) {
  sim_require_network();
  address = name ? host_socket_resolve(name) : 0;
  return address != 0;
}

const char *NetworkManager::getHostname() {
  if (!*host_name) {
    SimLink own = describe();
    snprintf(host_name, sizeof host_name, CONFIG_IDF_TARGET "-%02X%02X%02X", own.mac[3], own.mac[4], own.mac[5]);
  }
  return host_name;
}

bool NetworkManager::setHostname(const char *name) {
  return name && snprintf(host_name, sizeof host_name, "%s", name);
}

uint8_t *NetworkManager::macAddress(uint8_t *mac) { return (uint8_t *)memcpy(mac, describe().mac, 6); }
String NetworkManager::macAddress() { return macText(describe().mac); }

bool WiFiClass::mode(wifi_mode_t mode) {
  if (mode == WIFI_OFF) {
    driver_memory.release();
  } else if (!driver_memory.take()) {
    sim_warn("WiFi does not start: it needs 50 KB of the heap, and %u bytes are free.", (unsigned)ESP.getFreeHeap());
    return false;
  }
  is_started |= mode != WIFI_OFF;
  host_wifi_set_mode(current_mode = mode);
  return true;
}

wifi_mode_t WiFiClass::getMode() { return current_mode; }

wl_status_t WiFiClass::status() {
  static SimAnswer answer;
  return (wl_status_t)SIM_POLL(answer, host_wifi_status());
}

// Station

wl_status_t WiFiClass::begin(const char *ssid, const char *password, int32_t, const uint8_t *, bool connects) {
  if (!enableSTA(true) || !isUsable(ssid, password)) return WL_CONNECT_FAILED;
  ssid_ = ssid;
  password_ = password ? password : "";
  if (is_persistent_) host_wifi_store(ssid);
  return connects ? begin() : status();
}

String WiFiClass::configuredSSID() const {
  if (!ssid_.isEmpty()) return ssid_;
  char stored[MOST_SSID_BYTES + 1] = {};
  host_wifi_stored(stored, MOST_SSID_BYTES);
  return stored;
}

wl_status_t WiFiClass::begin() {
  if (!enableSTA(true)) return WL_CONNECT_FAILED;
  ssid_ = configuredSSID();
  if (ssid_.isEmpty()) return WL_CONNECT_FAILED;
  host_wifi_join(ssid_.c_str());
  return status();
}

bool WiFiClass::config(IPAddress ip, IPAddress gateway, IPAddress netmask, IPAddress dns1, IPAddress dns2) {
  enableSTA(true);
  host_wifi_set_static_ip(ip);
  gateway_ = gateway;
  netmask_ = netmask;
  return setDNS(dns1, dns2);
}

bool WiFiClass::setDNS(IPAddress dns1, IPAddress dns2) {
  dns_[0] = dns1;
  dns_[1] = dns2;
  return true;
}

bool WiFiClass::reconnect() { return getMode() & WIFI_STA && begin() != WL_CONNECT_FAILED; }

bool WiFiClass::disconnect(bool turns_off, bool forgets, unsigned long) {
  if (!(getMode() & WIFI_STA)) return false;
  host_wifi_leave();
  if (forgets) eraseAP();
  return !turns_off || enableSTA(false);
}

bool WiFiClass::eraseAP() {
  ssid_ = password_ = "";
  host_wifi_store("");
  return true;
}

bool WiFiClass::setAutoReconnect(bool is_on) {
  host_wifi_set_rejoining(rejoins_ = is_on);
  return true;
}

uint8_t WiFiClass::waitForConnectResult(unsigned long timeout_ms) {
  if (!(getMode() & WIFI_STA)) return WL_DISCONNECTED;
  uint64_t until_ns = sim_now_ns() + timeout_ms * 1000000ull;
  while (status() == WL_DISCONNECTED && sim_wait_news(until_ns)) continue;
  return status();
}

IPAddress WiFiClass::localIP() { return isConnected() ? describe().ip : 0; }
IPAddress WiFiClass::gatewayIP() { return !isConnected() ? 0 : gateway_ ? (uint32_t)gateway_ : describe().router_ip; }
IPAddress WiFiClass::subnetMask() { return !isConnected() ? 0 : netmask_ ? (uint32_t)netmask_ : describe().netmask; }
int8_t WiFiClass::RSSI() { return isConnected() ? describe().rssi_dbm : 0; }
int32_t WiFiClass::channel() { return getMode() ? describe().channel : 0; }
uint8_t *WiFiClass::BSSID() { return isConnected() ? (uint8_t *)memcpy(bssid_, describe().router_mac, 6) : nullptr; }
String WiFiClass::BSSIDstr() { return isConnected() ? macText(BSSID()) : String(); }

IPAddress WiFiClass::dnsIP(uint8_t index) {
  if (index < 2 && dns_[index]) return dns_[index];
  return index == 0 ? gatewayIP() : IPAddress();
}

void WiFiClass::printDiag(Print &out) {
  static const char *const MODES[] = {"NULL", "STA", "AP", "STA+AP"};
  out.printf("Mode: %s\r\nChannel: %d\r\nSSID (%u): %s\r\n", MODES[getMode()], (int)channel(), ssid_.length(),
             ssid_.c_str());
}

// Access point

bool WiFiClass::softAP(const char *ssid, const char *password, int, int, int) {
  bool is_open = !password || !*password;
  if (!isUsable(ssid, password)) return false;
  if (!is_open && strlen(password) < LEAST_PASSWORD_BYTES) {
    sim_warn("WiFi.softAP() fails, because its password has fewer than 8 characters.");
    return false;
  }
  enableAP(true);
  access_point_ssid_ = ssid;
  host_wifi_start_access_point(ssid, is_open);
  return true;
}

bool WiFiClass::softAPConfig(IPAddress ip, IPAddress, IPAddress, IPAddress, IPAddress) {
  host_wifi_set_access_point_ip(ip);
  return enableAP(true);
}

bool WiFiClass::softAPdisconnect(bool turns_off) {
  access_point_ssid_.clear();
  host_wifi_stop_access_point();
  return !turns_off || enableAP(false);
}

IPAddress WiFiClass::softAPIP() { return getMode() & WIFI_AP ? describe().access_point_ip : 0; }

uint8_t *WiFiClass::softAPmacAddress(uint8_t *mac) {
  macAddress(mac)[5]++;
  return mac;
}

String WiFiClass::softAPmacAddress() {
  uint8_t mac[6];
  return macText(softAPmacAddress(mac));
}

uint8_t WiFiClass::softAPgetStationNum() {
  sim_warn("No station joins a simulated access point, so softAPgetStationNum() stays 0. Requests still reach it.");
  return 0;
}

// Scans

int16_t WiFiClass::scanNetworks(bool is_async, bool, bool, uint32_t, uint8_t) {
  if (scanComplete() == WIFI_SCAN_RUNNING) return WIFI_SCAN_RUNNING;
  enableSTA(true);
  host_wifi_start_scan();
  while (!is_async && scanComplete() == WIFI_SCAN_RUNNING) sim_wait_news(SIM_FOREVER);
  return scanComplete();
}

int16_t WiFiClass::scanComplete() {
  static SimAnswer answer;
  return SIM_POLL(answer, host_wifi_scan_result());
}

void WiFiClass::scanDelete() { host_wifi_forget_scan(); }
String WiFiClass::SSID(uint8_t index) { return access_point(index).ssid; }
int32_t WiFiClass::RSSI(uint8_t index) { return access_point(index).rssi_dbm; }
int32_t WiFiClass::channel(uint8_t index) { return access_point(index).channel; }
uint8_t *WiFiClass::BSSID(uint8_t index) { return (uint8_t *)memcpy(bssid_, access_point(index).mac, 6); }
String WiFiClass::BSSIDstr(uint8_t index) { return macText(BSSID(index)); }

wifi_auth_mode_t WiFiClass::encryptionType(uint8_t index) {
  return access_point(index).is_open ? WIFI_AUTH_OPEN : WIFI_AUTH_WPA2_PSK;
}

bool WiFiMulti::addAP(const char *ssid, const char *password) {
  if (!isUsable(ssid, password)) return false;
  if (ssid_.isEmpty()) {
    ssid_ = ssid;
    password_ = password ? password : "";
  }
  return true;
}

uint8_t WiFiMulti::run(uint32_t timeout_ms, bool) {
  if (WiFi.isConnected()) return WL_CONNECTED;
  if (WiFi.scanNetworks() > 0 && !ssid_.isEmpty() && !WiFi.isConnected()) {
    WiFi.begin(ssid_, password_);
    WiFi.waitForConnectResult(timeout_ms);
  }
  WiFi.scanDelete();
  return WiFi.status();
}
