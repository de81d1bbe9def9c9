#include "HTTPClient.h"

#include <StreamString.h>
#include <base64.h>

static const uint16_t HTTP_PORT = 80, HTTPS_PORT = 443;

void HTTPClient::use(NetworkClient *given, const char *root_certificate) {
  if (root_certificate) secure_.setCACert(root_certificate);
  else secure_.setInsecure();
  if (given != given_) disconnect();
  given_ = given;
  added_.clear();
}

bool HTTPClient::aim(bool is_https, const String &host, uint16_t port, const String &path) {
  if (is_https != is_https_ || host != host_ || port != port_) disconnect();
  is_https_ = is_https;
  host_ = host;
  port_ = port;
  path_ = path;
  return true;
}

bool HTTPClient::setURL(const String &url) {
  if (url.startsWith("/") && !host_.isEmpty()) return aim(is_https_, host_, port_, url);
  bool is_https = url.startsWith("https://");
  if (!is_https && !url.startsWith("http://")) {
    sim_warn("HTTPClient needs a URL that starts with http:// or https://, not \"%.60s\".", url.c_str());
    aim(false, "", 0, "");
    return false;
  }
  String rest = url.substring(url.indexOf("//") + 2);
  int slash = rest.indexOf('/');
  String host = slash < 0 ? rest : rest.substring(0, slash);
  if (int at = host.indexOf('@'); at >= 0) {
    credentials_ = base64::encode(host.substring(0, at));
    host.remove(0, at + 1);
  }
  uint16_t port = is_https ? HTTPS_PORT : HTTP_PORT;
  if (int colon = host.indexOf(':'); colon >= 0) {
    port = host.substring(colon + 1).toInt();
    host.remove(colon);
  }
  return aim(is_https, host, port, slash < 0 ? String("/") : rest.substring(slash));
}

void HTTPClient::disconnect() {
  client().stop();
  may_reuse_ = has_unread_body_ = false;
}

void HTTPClient::end() {
  if (!may_reuse_ || has_unread_body_) {
    disconnect();
    given_ = nullptr;  // It may go out of scope before this object does.
  }
  added_.clear();
  size_ = -1;
}

void HTTPClient::setAuthorization(const char *user, const char *password) {
  if (user && password) credentials_ = base64::encode(String(user) + ":" + password);
}

void HTTPClient::addHeader(const String &name, const String &value, bool is_first, bool replaces) {
  for (const char *own : {"Connection", "User-Agent", "Host"}) {
    if (name.equalsIgnoreCase(own)) return;
  }
  if (name.equalsIgnoreCase("Authorization") && !credentials_.isEmpty()) return;
  if (replaces) added_.remove(name);
  added_.add(name, value, is_first);
}

void HTTPClient::collectHeaders(const char *names[], size_t count) {
  collected_.clear();
  for (size_t at = 0; at < count; at++) collected_.add(names[at], "");
}

int HTTPClient::sendRequest(const char *method, uint8_t *body, size_t size) {
  for (int redirects = 0;; redirects++) {
    int status = exchange(method, body, size);
    bool keeps_method = status == HTTP_CODE_MOVED_PERMANENTLY || status == HTTP_CODE_TEMPORARY_REDIRECT;
    bool turns_to_get = status == HTTP_CODE_FOUND || status == HTTP_CODE_SEE_OTHER;
    bool is_safe = !strcmp(method, "GET") || !strcmp(method, "HEAD");
    bool follows = turns_to_get || (keeps_method && (is_safe || redirect_rule_ == HTTPC_FORCE_FOLLOW_REDIRECTS));
    if (!follows || redirect_rule_ == HTTPC_DISABLE_FOLLOW_REDIRECTS || redirects >= most_redirects_ ||
        location_.isEmpty() || !setURL(location_)) {
      return status;
    }
    if (turns_to_get) {
      method = "GET";
      size = 0;
      added_.remove("Content-Length");
    }
  }
}

int HTTPClient::sendRequest(const char *method, Stream *body, size_t size) {
  if (!body) return HTTPC_ERROR_NO_STREAM;
  String whole;
  char letter;
  while ((size ? whole.length() < size : body->available()) && body->readBytes(&letter, 1)) whole += letter;
  return whole.length() < size ? HTTPC_ERROR_SEND_PAYLOAD_FAILED : sendRequest(method, whole);
}

int HTTPClient::exchange(const char *method, const uint8_t *body, size_t size) {
  if (host_.isEmpty()) return HTTPC_ERROR_CONNECTION_REFUSED;
  if (has_unread_body_) disconnect();
  if (!connected() && !client().connect(host_.c_str(), port_, connect_timeout_ms_)) {
    return fail(HTTPC_ERROR_CONNECTION_REFUSED);
  }
  client().clear();
  client().setTimeout(timeout_ms_);

  added_.remove("Content-Length");
  if (size) added_.add("Content-Length", String(size));
  String head = String(method) + " " + path_ + (is_http10_ ? " HTTP/1.0" : " HTTP/1.1") + "\r\nHost: " + host_;
  if (port_ != HTTP_PORT && port_ != HTTPS_PORT) head += String(":") + port_;
  head += "\r\nUser-Agent: " + user_agent_ + "\r\nConnection: " + (reuses_ ? "keep-alive" : "close") + "\r\n";
  if (!is_http10_) head += "Accept-Encoding: identity;q=1,chunked;q=0.1,*;q=0\r\n";
  if (!credentials_.isEmpty()) head += "Authorization: " + scheme_ + " " + credentials_ + "\r\n";
  head += added_.text() + "\r\n";
  if (client().print(head) < head.length()) return fail(HTTPC_ERROR_SEND_HEADER_FAILED);
  if (client().write(body, size) < size) return fail(HTTPC_ERROR_SEND_PAYLOAD_FAILED);
  return readResponseHead(!strcmp(method, "HEAD"));
}

int HTTPClient::readResponseHead(bool is_bodiless) {
  String first_line;
  sim::Fields headers;
  if (!sim::readLine(client(), timeout_ms_, first_line) || !sim::readHeaders(client(), timeout_ms_, headers)) {
    return fail(connected() ? HTTPC_ERROR_READ_TIMEOUT : HTTPC_ERROR_CONNECTION_LOST);
  }
  int status = first_line.substring(first_line.indexOf(' ')).toInt();
  if (!first_line.startsWith("HTTP/1.") || status <= 0) return fail(HTTPC_ERROR_NO_HTTP_SERVER);
  collected_.refill(headers);
  location_ = headers.value("Location");
  size_ = headers.find("Content-Length") < 0 ? -1 : headers.value("Content-Length").toInt();
  is_chunked_ = headers.value("Transfer-Encoding").equalsIgnoreCase("chunked");
  may_reuse_ = reuses_ && first_line.startsWith("HTTP/1.1") && !headers.value("Connection").equalsIgnoreCase("close");
  has_unread_body_ = size_ && !is_bodiless && status != HTTP_CODE_NO_CONTENT && status != HTTP_CODE_NOT_MODIFIED;
  return status;
}

bool HTTPClient::readChunks(Stream &out, size_t &copied) {
  String line;
  while (sim::readLine(client(), timeout_ms_, line)) {
    size_t size = strtoul(line.c_str(), nullptr, 16);
    if (!sim::readBody(client(), timeout_ms_, size, out, copied)) break;
    if (!sim::readLine(client(), timeout_ms_, line)) break;
    if (!size) return true;
  }
  return false;
}

int HTTPClient::writeToStream(Stream *out) {
  if (!out) return HTTPC_ERROR_NO_STREAM;
  if (!connected()) return HTTPC_ERROR_NOT_CONNECTED;
  if (!has_unread_body_) return 0;
  size_t copied = 0;
  bool is_whole = is_chunked_ ? readChunks(*out, copied) : sim::readBody(client(), timeout_ms_, size_, *out, copied);
  bool ends_with_connection = !is_chunked_ && size_ < 0;
  if (!is_whole && client().available()) return fail(HTTPC_ERROR_STREAM_WRITE);
  if (!is_whole && connected()) return fail(HTTPC_ERROR_READ_TIMEOUT);
  if (!is_whole && !ends_with_connection) return fail(HTTPC_ERROR_CONNECTION_LOST);
  has_unread_body_ = false;
  if (!may_reuse_) disconnect();
  return copied;
}

String HTTPClient::getString() {
  StreamString body;
  writeToStream(&body);
  return body;
}

String HTTPClient::errorToString(int error) {
  static const char *const TEXTS[] = {
      "connection refused", "send header failed", "send payload failed", "not connected",
      "connection lost",    "no stream",          "no HTTP server",      "too less ram",
      "Transfer-Encoding not supported",          "Stream write error",  "read Timeout"};
  return error < 0 && error >= HTTPC_ERROR_READ_TIMEOUT ? TEXTS[-error - 1] : "";
}
