#include <SD.h>
#include <Wire.h>
#include <lwip/def.h>

void setup() {
  Serial.begin(115200);
  ushort swapped = htons(0x1234);
  Serial.printf("swapped %lx\n", (ulong)swapped);
  Serial.printf("wrong pin %d\n", SD.begin(17));
  SD.begin(5);
  SD.mkdir("/logs");
  SD.open("/logs/boots.txt", FILE_APPEND).print("x");
  Serial.println("card has " + SD.open("/logs/boots.txt").readString() + ".");

  Wire.begin();
  Wire.beginTransmission(0x30);
  Wire.write(21);
  Wire.endTransmission();
  Wire.requestFrom(0x30, 1);
  Serial.printf("doubled %d\n", Wire.read());
  pinMode(LED_BUILTIN, OUTPUT);
  pinMode(25, OUTPUT);
  pinMode(26, INPUT);
}

void loop() {
  digitalWrite(25, !digitalRead(25));
  delay(100);
  Serial.printf("in %d out %d analog %d\n", digitalRead(25), digitalRead(26), analogRead(34));
}
