// Writing new firmware to flash. A sketch that offers it runs until an update begins.
#pragma once
#include <Arduino.h>

#define UPDATE_SIZE_UNKNOWN 0xFFFFFFFF
#define U_FLASH 0
#define U_SPIFFS 100

class UpdateClass {
public:
  bool begin(size_t size = UPDATE_SIZE_UNKNOWN, int command = U_FLASH, int led_pin = -1, uint8_t led_on = LOW) { refuse(); }
  size_t write(uint8_t *data, size_t size) { refuse(); }
  size_t writeStream(Stream &data) { refuse(); }
  bool end(bool even_if_remaining = false) { refuse(); }
  bool setMD5(const char *expected) { refuse(); }
  void abort() { refuse(); }
  void printError(Print &out) { refuse(); }
  const char *errorString() { refuse(); }
  uint8_t getError() { refuse(); }
  bool hasError() { refuse(); }
  bool isFinished() { refuse(); }
  bool isRunning() { return false; }
  UpdateClass &onProgress(std::function<void(size_t, size_t)> handler) { return *this; }

private:
  [[noreturn]] static void refuse() { sim_not_simulated("Update"); }
};

inline UpdateClass Update;
