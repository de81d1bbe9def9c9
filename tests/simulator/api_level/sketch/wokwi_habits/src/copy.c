#include <WiFi.h>

void setup() {}
void loop() {}
