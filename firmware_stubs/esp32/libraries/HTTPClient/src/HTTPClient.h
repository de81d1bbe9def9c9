// HTTP/1.1 requests over a NetworkClient.
#pragma once
#include <HttpHead.h>
#include <WiFiClientSecure.h>

#include "HttpCodes.h"

#define HTTPCLIENT_DEFAULT_TCP_TIMEOUT (5000)

typedef enum {
  HTTPC_DISABLE_FOLLOW_REDIRECTS,
  HTTPC_STRICT_FOLLOW_REDIRECTS,
  HTTPC_FORCE_FOLLOW_REDIRECTS
} followRedirects_t;

class HTTPClient {
public:
  ~HTTPClient() { disconnect(); }

  bool begin(String url, const char *root_certificate = nullptr) { return use(nullptr, root_certificate), setURL(url); }
  bool begin(NetworkClient &client, String url) { return use(&client), setURL(url); }
  bool begin(String host, uint16_t port, String path = "/") { return use(nullptr), aim(false, host, port, path); }
  bool begin(String host, uint16_t port, String path, const char *root_certificate) {
    return use(nullptr, root_certificate), aim(true, host, port, path);
  }
  bool begin(NetworkClient &client, String host, uint16_t port, String path = "/", bool is_https = false) {
    return use(&client), aim(is_https, host, port, path);
  }
  bool setURL(const String &url);
  void end();
  bool connected() { return !host_.isEmpty() && client().connected(); }

  void setReuse(bool reuses) { reuses_ = reuses; }
  void useHTTP10(bool is_on = true) { is_http10_ = is_on, reuses_ = !is_on; }
  void setUserAgent(const String &name) { user_agent_ = name; }
  void setAuthorization(const char *user, const char *password);
  void setAuthorization(const char *credentials) { credentials_ = credentials; }
  void setAuthorizationType(const char *scheme) { scheme_ = scheme; }
  void setConnectTimeout(int32_t timeout_ms) { connect_timeout_ms_ = timeout_ms; }
  void setTimeout(uint16_t timeout_ms) { timeout_ms_ = timeout_ms; }
  void setFollowRedirects(followRedirects_t rule) { redirect_rule_ = rule; }
  void setRedirectLimit(uint16_t most) { most_redirects_ = most; }
  void addHeader(const String &name, const String &value, bool is_first = false, bool replaces = true);
  void setCookieJar(void *jar) SIM_NOT_SIMULATED;

  int GET() { return sendRequest("GET"); }
  int POST(uint8_t *body, size_t size) { return sendRequest("POST", body, size); }
  int POST(String body) { return sendRequest("POST", body); }
  int PUT(uint8_t *body, size_t size) { return sendRequest("PUT", body, size); }
  int PUT(String body) { return sendRequest("PUT", body); }
  int PATCH(uint8_t *body, size_t size) { return sendRequest("PATCH", body, size); }
  int PATCH(String body) { return sendRequest("PATCH", body); }
  int sendRequest(const char *method, String body) { return sendRequest(method, (uint8_t *)body.begin(), body.length()); }
  int sendRequest(const char *method, uint8_t *body = nullptr, size_t size = 0);
  int sendRequest(const char *method, Stream *body, size_t size = 0);

  void collectHeaders(const char *names[], size_t count);
  String header(const char *name) { return collected_.value(String(name)); }
  String header(size_t index) { return collected_.value(index); }
  String headerName(size_t index) { return collected_.name(index); }
  int headers() { return collected_.count(); }
  bool hasHeader(const char *name) { return !header(name).isEmpty(); }

  int getSize() { return size_; }
  const String &getLocation() { return location_; }
  NetworkClient &getStream() { return client(); }
  NetworkClient *getStreamPtr() { return connected() ? &client() : nullptr; }
  int writeToStream(Stream *out);
  String getString();
  static String errorToString(int error);

private:
  NetworkClient &client() { return given_ ? *given_ : is_https_ ? secure_ : plain_; }
  void use(NetworkClient *given, const char *root_certificate = nullptr);
  bool aim(bool is_https, const String &host, uint16_t port, const String &path);
  void disconnect();
  int fail(int error) { return disconnect(), error; }
  int exchange(const char *method, const uint8_t *body, size_t size);
  int readResponseHead(bool is_bodiless);
  bool readChunks(Stream &out, size_t &copied);

  NetworkClient plain_, *given_ = nullptr;
  NetworkClientSecure secure_;
  String host_, path_, location_, credentials_, scheme_ = "Basic", user_agent_ = "ESP32HTTPClient";
  sim::Fields added_, collected_;
  uint16_t port_ = 0, timeout_ms_ = HTTPCLIENT_DEFAULT_TCP_TIMEOUT, most_redirects_ = 10;
  int32_t connect_timeout_ms_ = HTTPCLIENT_DEFAULT_TCP_TIMEOUT;
  followRedirects_t redirect_rule_ = HTTPC_DISABLE_FOLLOW_REDIRECTS;
  int size_ = -1;
  bool is_https_ = false, is_http10_ = false, reuses_ = true;
  bool may_reuse_ = false, is_chunked_ = false, has_unread_body_ = false;
};
