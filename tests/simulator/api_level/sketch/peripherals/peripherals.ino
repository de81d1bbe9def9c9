// Runs the case that each line of serial input names, and prints "done".
#include <driver/mcpwm.h>

#include <map>

template <typename... Values>
void say(Values... values) {
  ((Serial.print(values), Serial.print(' ')), ...);
}

std::map<String, void (*)()> cases;
#define CASE(name)                                      \
  void case_##name();                                   \
  bool has_##name = (cases[#name] = case_##name, true); \
  void case_##name()

volatile int count;
void addOne() { count = count + 1; }

#include "buses.h"
#include "pins.h"
#include "storage.h"
#include "text.h"
#include "timing.h"

void setup() {
  Serial.begin(115200);
  Serial.println("ready");
}

void loop() {
  if (!Serial.available()) return;
  cases.at(Serial.readStringUntil('\n'))();
  Serial.println("done");
}
