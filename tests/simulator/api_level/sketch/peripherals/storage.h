#include <EEPROM.h>
#include <LittleFS.h>
#include <Preferences.h>
#include <SPIFFS.h>

CASE(store) {
  Preferences preferences;
  preferences.begin("app");
  preferences.putInt("boots", preferences.getInt("boots") + 41);
  preferences.putString("name", "温度");
  preferences.putFloat("gain", 1.5);
  EEPROM.begin(16);
  EEPROM.put(0, 2.25f);
  EEPROM.commit();
  EEPROM.write(8, 1);
  LittleFS.begin(true);
  LittleFS.open("/logs/一.txt", FILE_WRITE, true).print("one");
  LittleFS.open("/logs/一.txt", FILE_APPEND).print("+two");
  static File unclosed = LittleFS.open("/open.txt", FILE_WRITE);
  unclosed.print("lost");
}

CASE(recall) {
  Preferences preferences;
  say(preferences.begin("app", true));
  say(preferences.getInt("boots", -1), preferences.getString("name", "none"), preferences.getFloat("gain"));
  EEPROM.begin(16);
  say(EEPROM.readFloat(0), EEPROM.read(8), LittleFS.begin());
  say(LittleFS.open("/logs/一.txt").readString(), LittleFS.open("/open.txt").size());
}

void list(fs::FS &files) {
  File root = files.open("/");
  while (File each = root.openNextFile()) say(String(each.path()) + (each.isDirectory() ? "/" : ""));
}

CASE(folders) {
  LittleFS.begin(true);
  say((bool)LittleFS.open("/a/b", "w"), LittleFS.mkdir("/a"));
  File file = LittleFS.open("/a/b", "w+");
  file.print("abcdef");
  file.seek(2);
  say((char)file.read(), file.available());
  file.close();
  say(LittleFS.rmdir("/a"), LittleFS.rename("/a", "/c"), LittleFS.exists("/c/b"));
  list(LittleFS);
  SPIFFS.begin(true);
  SPIFFS.open("/x/y", "w").print(1);
  list(SPIFFS);
}

CASE(fill) {
  static uint8_t block[16384];
  LittleFS.begin(true);
  File file = LittleFS.open("/big", "w");
  while (file.write(block, sizeof block)) {}
  say(file.size() / 100000);
}

CASE(long_key) {
  Preferences preferences;
  preferences.begin("app");
  say(preferences.putInt("sixteen_letters_", 1));
}

CASE(unformatted) { say(LittleFS.begin()); }
CASE(eeprom_unopened) { say((EEPROM.write(0, 5), EEPROM.read(0))); }
