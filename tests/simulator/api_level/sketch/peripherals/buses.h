#include <SPI.h>
#include <Wire.h>

CASE(wire) {
  Wire.begin();
  for (int address : {0x68, 0x69}) {
    Wire.beginTransmission(address);
    say(Wire.endTransmission());
  }
  Wire.beginTransmission(0x68);
  Wire.write(0x75);  // WHO_AM_I
  Wire.endTransmission(false);
  say(Wire.requestFrom(0x68, 1));
  say(Wire.read());
  say(Wire.read());
}

CASE(interrupts_go_on) {
  Wire.begin();
  Wire.beginTransmission(0x68);
  Wire.write(0x6B);  // PWR_MGMT_1
  Wire.write(0);
  Wire.endTransmission();
  hw_timer_t *timer = timerBegin(1000000);
  timerAttachInterrupt(timer, addOne);
  timerAlarm(timer, 1000, true, 0);
  Wire.requestFrom(0x68, 115);
  say(count);
}

CASE(wire_unopened) {
  Wire.beginTransmission(0x68);
  say(Wire.endTransmission());
}

CASE(spi) {
  SPI.begin();
  SPI.beginTransaction(SPISettings(1000000, MSBFIRST, SPI_MODE0));
  char text[] = "echo";
  SPI.transfer(text, 4);
  say(SPI.transfer(0xA5), SPI.transfer16(0x1234), text);
  SPI.endTransaction();
}

CASE(serial2) {
  Serial2.begin(9600, SERIAL_8E1, 16, 17);
  delay(2);
  Serial2.println("loop");
  say(Serial2.readStringUntil('\r'));
  delay(5);
  Serial2.flush(false);
  Serial2.onReceive([] { count = count + Serial2.available(); });
  Serial2.print("abc");
  delay(100);
  say(count);
}

CASE(serial_overflow) {
  Serial2.begin(115200, SERIAL_8N1, 16, 17);
  delay(1);
  for (int each = 0; each < 50; each++) Serial2.print("0123456789");
  Serial2.flush();
  say(Serial2.available());
}

CASE(serial_unopened) { say(Serial1.print("lost")); }
