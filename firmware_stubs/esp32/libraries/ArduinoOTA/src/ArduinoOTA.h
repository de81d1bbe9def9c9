// Uploads over WiFi. The board announces itself, but nothing on the virtual network uploads, so no handler runs.
#pragma once
#include <ESPmDNS.h>
#include <Update.h>

typedef enum { OTA_AUTH_ERROR, OTA_BEGIN_ERROR, OTA_CONNECT_ERROR, OTA_RECEIVE_ERROR, OTA_END_ERROR } ota_error_t;

class ArduinoOTAClass {
public:
  typedef std::function<void()> THandlerFunction;
  typedef std::function<void(ota_error_t)> THandlerFunction_Error;
  typedef std::function<void(unsigned int, unsigned int)> THandlerFunction_Progress;

  ArduinoOTAClass &setPort(uint16_t port) { return port_ = port, *this; }
  ArduinoOTAClass &setHostname(const char *name) { return name_ = name, *this; }
  ArduinoOTAClass &setMdnsEnabled(bool is_on) { return announces_ = is_on, *this; }
  ArduinoOTAClass &setPassword(const char *password) { return *this; }
  ArduinoOTAClass &setPasswordHash(const char *hash) { return *this; }
  ArduinoOTAClass &setRebootOnSuccess(bool reboots) { return *this; }
  ArduinoOTAClass &onStart(THandlerFunction handler) { return *this; }
  ArduinoOTAClass &onEnd(THandlerFunction handler) { return *this; }
  ArduinoOTAClass &onError(THandlerFunction_Error handler) { return *this; }
  ArduinoOTAClass &onProgress(THandlerFunction_Progress handler) { return *this; }
  void setTimeout(int timeout_ms) {}
  String getHostname() { return name_; }
  int getCommand() { return U_FLASH; }

  void begin() {
    sim_require_network();
    sim_warn("ArduinoOTA's uploads are not simulated, so its handlers never run.");
    if (name_.isEmpty()) {
      name_ = "esp32-" + WiFi.macAddress();
      name_.replace(":", "");
      name_.toLowerCase();
    }
    if (announces_ && MDNS.begin(name_)) MDNS.addService("arduino", "tcp", port_);
  }
  void end() {
    if (announces_) MDNS.end();
  }
  void handle() {}

private:
  String name_;
  uint16_t port_ = 3232;
  bool announces_ = true;
};

inline ArduinoOTAClass ArduinoOTA;
