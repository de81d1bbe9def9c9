#include <StreamString.h>

CASE(strings) {
  String text = "  Hello, wide world ";
  text.trim();
  text.replace("wide", "big");
  text += text;
  say(text.length(), text.indexOf("big"), text.lastIndexOf('o'), text.substring(10, 7), text.endsWith("world"));
  text.remove(5);
  text.toUpperCase();
  say(1 + text + 2.5 + '!' + 7ul, text == "HELLO", text < "I", text[99] == 0, String("12ab").toInt());
}

CASE(numbers) {
  say(String(255, HEX), String(-1, HEX), String(2.5, 0), String(0.125f), String(-5ll), 1e10, NAN, -0.001, B101);
  Serial.print(-1, HEX);
  Serial.printf(" %s ", String(5, BIN).c_str());
  say(map(5, 0, 10, 100, 0), word(1, 2), IPAddress("10.0.0.256"), IPAddress("10.0.0.7"));
}

CASE(streams) {
  StreamString text;
  text.setTimeout(5);
  text.print("aaab x=-12,3.5;rest\nmore");
  say(text.find("aab"));
  say(text.parseInt());
  say(text.parseFloat());
  say(text.readStringUntil('\n'));
  say(text.findUntil("e", "o"));
  say(text.readString());
}

CASE(chip) {
  say(ESP.getChipCores(), ESP.getCpuFreqMHz(), ESP.getFreeHeap() < ESP.getHeapSize());
  Serial.print(ESP.getEfuseMac(), HEX);
}
