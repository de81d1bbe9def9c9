// Runs the case whose name comes over serial. Each ends with "done".
#include <ESPmDNS.h>
#include <HTTPClient.h>
#include <LittleFS.h>
#include <WebServer.h>
#include <WiFiMulti.h>
#include <esp_sntp.h>
#include <uri/UriBraces.h>

template <typename... Words> void say(Words... words) { ((Serial.print(words), Serial.print(' ')), ...); }

void join() {
  WiFi.begin("家", "password");
  WiFi.waitForConnectResult();
}

void sayDate(time_t moment) {
  char text[40];
  struct tm date = *localtime(&moment);
  strftime(text, sizeof text, "%FT%T%z%Z", &date);
  say(text, mktime(&date) == moment);
}

void sayFetched(const char *url, followRedirects_t rule = HTTPC_DISABLE_FOLLOW_REDIRECTS) {
  HTTPClient http;
  http.begin(url);
  http.setFollowRedirects(rule);
  int status = http.GET();
  say(status, status < 0 ? http.errorToString(status) : http.getString());
}

WebServer web(80);

void serve() {
  web.on("/sum", HTTP_GET, [] { web.send(200, "text/plain", String(web.arg("a").toInt() + web.arg("b").toInt())); });
  web.on("/echo", HTTP_POST, [] { web.send(201, "text/plain", web.argName(0) + "=" + web.arg(0)); });
  web.on(UriBraces("/room/{}/lamp/{}"), [] { web.send(200, "text/plain", web.pathArg(0) + web.pathArg(1)); });
  web.on("/secret", [] { web.authenticate("me", "pw") ? web.send(204) : web.requestAuthentication(); });
  web.on("/chunks", [] {
    web.setContentLength(CONTENT_LENGTH_UNKNOWN);
    web.send(200, "text/plain", "");
    for (int count = 0; count < 2000; count++) web.sendContent("0123456789");
  });
  web.on("/upload", HTTP_POST, [] { web.send(200, "text/plain", web.arg("note")); }, [] {
    HTTPUpload &upload = web.upload();
    static File file;
    if (upload.status == UPLOAD_FILE_START) file = LittleFS.open("/" + upload.filename, "w");
    if (upload.status == UPLOAD_FILE_WRITE) file.write(upload.buf, upload.currentSize);
    if (upload.status == UPLOAD_FILE_END) file.close();
  });
  LittleFS.begin(true);
  web.serveStatic("/files/", LittleFS, "/");
  web.begin();
  xTaskCreate([](void *) { while (true) web.handleClient(); }, "web", 8192, nullptr, 1, nullptr);
}

const struct {
  const char *name;
  void (*run)();
} CASES[] = {
    {"join", join},
    {"status", [] { say(WiFi.status(), WiFi.localIP()); }},
    {"details", [] { say(WiFi.SSID(), WiFi.RSSI(), WiFi.gatewayIP(), WiFi.broadcastIP(), WiFi.macAddress()); }},
    {"fixed_address", [] { WiFi.config({10, 0, 0, 7}, {10, 0, 0, 1}, {255, 0, 0, 0}); }},
    {"no_rejoining", [] { WiFi.setAutoReconnect(false); }},
    {"join_stored", [] { WiFi.begin(), say(WiFi.waitForConnectResult(), WiFi.SSID()); }},
    {"multi", [] {
       WiFiMulti multi;
       say(multi.addAP(""), multi.addAP("lab", "password"));
       say(multi.run());
       say(WiFi.SSID());
     }},
    {"scan", [] {
       say(WiFi.scanNetworks(true));
       delay(2100);
       say(WiFi.scanComplete(), WiFi.SSID(0), WiFi.encryptionType(0) == WIFI_AUTH_OPEN);
     }},
    {"events", [] {
       WiFi.onEvent([](WiFiEvent_t event) { say(event); });
       WiFi.removeEvent(WiFi.onEvent([](WiFiEvent_t event) { say("removed"); }));
       Network.onEvent([](WiFiEvent_t, WiFiEventInfo_t info) { say(info.wifi_sta_disconnected.reason); },
                       ARDUINO_EVENT_WIFI_STA_DISCONNECTED);
       WiFi.onEvent([](WiFiEvent_t, WiFiEventInfo_t info) { say(IPAddress(info.got_ip.ip_info.ip.addr)); },
                    ARDUINO_EVENT_WIFI_STA_GOT_IP);
     }},
    {"access_point", [] { say(WiFi.softAP("lamp", "short"), WiFi.softAP("lamp"), WiFi.softAPIP()); }},
    {"radio_on", [] { WiFi.mode(WIFI_STA); }},
    {"radio_off", [] { WiFi.mode(WIFI_OFF); }},
    {"adc2", [] { say(analogRead(4)); }},
    {"get", [] { sayFetched("http://example.com/a"); }},
    {"follow", [] { sayFetched("http://example.com/a", HTTPC_STRICT_FOLLOW_REDIRECTS); }},
    {"post", [] {
       HTTPClient http;
       const char *wanted[] = {"X-Count"};
       http.collectHeaders(wanted, 1);
       for (const char *body : {"{\"n\": 1}", "{\"n\": 22}"}) {
         http.begin("https://me:pw@example.com/log");
         http.addHeader("Content-Type", "application/json");
         say(http.POST(body));
         say(http.getSize(), http.header("x-count"), http.getString());
         http.end();
       }
     }},
    {"others_run", [] {
       static int laps;
       xTaskCreate([](void *) { while (true) delay(100), laps++; }, "low", 2048, nullptr, 0, nullptr);
       sayFetched("http://example.com/a");
       say(laps);
     }},
    {"tls", [] {
       WiFiClientSecure client;
       say(client.connect("example.com", 443));
       client.setInsecure();
       say(client.connect("example.com", 443));
       client.print("GET /a HTTP/1.0\r\nHost: example.com\r\n\r\n");
       say(client.readStringUntil(' '), client.find("\r\n\r\n"), client.readString(), client.connected());
     }},
    {"no_tls", [] { WiFiClient().connect("example.com", 8883); }},
    {"own_server", [] {
       WiFiServer server(23);
       server.begin();
       NetworkClient caller;
       say(caller.connect("127.0.0.1", 24), caller.connect("127.0.0.1", 23));
       WiFiClient taken = server.accept(), copy = taken;
       taken.stop();
       copy.print("hi");
       copy.stop();
       delay(20);
       say(caller.available(), (char)caller.peek(), caller.connected(), caller.readString(), caller.connected());
     }},
    {"udp", [] {
       WiFiUDP udp;
       uint8_t packet[48] = {0x23};
       udp.beginPacket("pool.ntp.org", 123);
       udp.write(packet, sizeof packet);
       udp.endPacket();
       while (!udp.parsePacket()) continue;
       say(udp.read(packet, sizeof packet), udp.remotePort(), packet[0]);
     }},
    {"blynk", [] {
       WiFiClient cloud;
       cloud.connect("blynk.cloud", 80);
       const char login[] = "\35\0\1\0\3key", reading[] = "\24\0\2\0\7vw\0005\00021", ping[] = "\6\0\3\0\0";
       String messages = String(login, 8) + String(reading, 12) + String(ping, 5);
       for (char byte : messages) cloud.write(byte), delay(2);
       for (uint8_t byte : cloud.readString()) say(byte);
       sayFetched("http://blynk.cloud/a");
     }},
    {"serve", serve},
    {"fetch_own", [] {
       MDNS.begin("Lamp");
       HTTPClient http;
       http.begin("http://lamp.local/chunks");
       say(http.GET(), http.getSize(), http.getString().length(), MDNS.queryHost("other"));
     }},
    {"sync", [] {
       sntp_set_time_sync_notification_cb([](timeval *now) { say("synced", now->tv_sec > 1700000000); });
       configTime(19800, 0, "pool.ntp.org");
     }},
    {"date", [] {
       struct tm date;
       if (getLocalTime(&date, 100)) Serial.print(&date, "%FT%R ");
       else say("unset", time(nullptr) < 100);
     }},
    {"set_date", [] {
       timeval now = {1800000000, 0};
       settimeofday(&now, nullptr);
     }},
    {"zone", [] {
       setenv("TZ", Serial.readStringUntil(' ').c_str(), true);
       tzset();
       while (long moment = Serial.parseInt()) sayDate(moment);
     }},
    {"free_heap", [] { say(ESP.getFreeHeap()); }},
    {"many_sessions", [] {
       static WiFiClientSecure clients[8];
       int count = 0;
       for (auto &client : clients) client.setInsecure(), count += client.connect("example.com", 443);
       say(count);
     }},
    {"many_sockets", [] {
       WiFiClient clients[20];
       int count = 0;
       for (auto &client : clients) count += client.connect("example.com", 80);
       clients[0].stop();
       say(count, clients[19].connect("example.com", 80));
     }},
    {"tls_in_small_task", [] {
       xTaskCreate([](void *) { sayFetched("https://example.com/"); }, "upload", 4096, nullptr, 1, nullptr);
       delay(5000);
     }},
    {"trust", [] {
       String root = Serial.readStringUntil('|');
       WiFiClientSecure client;
       client.setCACert(root.c_str());
       HTTPClient http;
       http.begin("https://example.com/", root.c_str());
       say(client.connect("example.com", 443), http.GET() > 0);
     }},
    {"restart", [] { Serial.println("done"), Serial.flush(), ESP.restart(); }},
};

void setup() {
  Serial.begin(115200);
  Serial.println("ready");
}

void loop() {
  if (!Serial.available()) return;
  String name = Serial.readStringUntil('\n');
  for (auto &each : CASES) {
    if (name == each.name) each.run(), Serial.println("done");
  }
}
