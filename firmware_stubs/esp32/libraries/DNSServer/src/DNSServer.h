// The name server of a captive portal. No station joins the access point here, so it takes its port and answers nothing.
#pragma once
#include <WiFi.h>

enum class DNSReplyCode : uint16_t { NoError, FormError, ServerFailure, NonExistentDomain, NotImplemented, Refused };

class DNSServer {
public:
  DNSServer() = default;
  DNSServer(const String &domain) {}
  bool start() { return WiFi.getMode() & WIFI_AP && start(53, "*", WiFi.softAPIP()); }
  bool start(uint16_t port, const String &domain, const IPAddress &address) {
    sim_warn("DNSServer's answers are not simulated, and no station joins the access point.");
    return is_up_ = udp_.begin(port);
  }
  void stop() { udp_.stop(), is_up_ = false; }
  bool isUp() { return is_up_; }
  void processNextRequest() {}
  void setErrorReplyCode(const DNSReplyCode &code) {}
  void setTTL(const uint32_t &seconds) {}

private:
  NetworkUDP udp_;
  bool is_up_ = false;
};
