// The serial ports.
#pragma once
#include "Stream.h"
#include "driver/gpio.h"

#include "pins_arduino.h"

// A variant may have other pins for these ports.
#if CONFIG_IDF_TARGET_ESP32
#ifndef RX1
#define RX1 (gpio_num_t)26
#define TX1 (gpio_num_t)27
#endif
#ifndef RX2
#define RX2 (gpio_num_t)(SIM_CORE_VERSION == 2 ? 16 : 4)
#define TX2 (gpio_num_t)(SIM_CORE_VERSION == 2 ? 17 : 25)
#endif
#elif CONFIG_IDF_TARGET_ESP32S3
#ifndef RX1
#define RX1 (gpio_num_t)15
#define TX1 (gpio_num_t)16
#endif
#ifndef RX2
#define RX2 (gpio_num_t)19
#define TX2 (gpio_num_t)20
#endif
#elif CONFIG_IDF_TARGET_ESP32S2
#ifndef RX1
#define RX1 (gpio_num_t)4
#define TX1 (gpio_num_t)5
#endif
#else
#ifndef RX1
#define RX1 (gpio_num_t)18
#define TX1 (gpio_num_t)19
#endif
#endif

// Bits 0 and 1 are the parity, 2 and 3 the data bits less 5, and bit 5 a second stop bit.
enum SerialConfig {
  SERIAL_5N1 = 0x8000010, SERIAL_6N1 = 0x8000014, SERIAL_7N1 = 0x8000018, SERIAL_8N1 = 0x800001c,
  SERIAL_5N2 = 0x8000030, SERIAL_6N2 = 0x8000034, SERIAL_7N2 = 0x8000038, SERIAL_8N2 = 0x800003c,
  SERIAL_5E1 = 0x8000012, SERIAL_6E1 = 0x8000016, SERIAL_7E1 = 0x800001a, SERIAL_8E1 = 0x800001e,
  SERIAL_5E2 = 0x8000032, SERIAL_6E2 = 0x8000036, SERIAL_7E2 = 0x800003a, SERIAL_8E2 = 0x800003e,
  SERIAL_5O1 = 0x8000013, SERIAL_6O1 = 0x8000017, SERIAL_7O1 = 0x800001b, SERIAL_8O1 = 0x800001f,
  SERIAL_5O2 = 0x8000033, SERIAL_6O2 = 0x8000037, SERIAL_7O2 = 0x800003b, SERIAL_8O2 = 0x800003f,
};

class HardwareSerial : public Stream {
public:
  constexpr HardwareSerial(uint8_t number) : number_(number) {}

  void begin(unsigned long baud, uint32_t config = SERIAL_8N1, int8_t rx_pin = -1, int8_t tx_pin = -1,
             bool is_inverted = false, unsigned long timeout_ms = 20000, uint8_t fifo_threshold = 120);
  void end();
  bool setPins(int8_t rx_pin, int8_t tx_pin, int8_t cts_pin = -1, int8_t rts_pin = -1);
  void updateBaudRate(unsigned long baud);
  uint32_t baudRate() { return baud_; }
  size_t setRxBufferSize(size_t size) { return baud_ ? 0 : rx_buffer_bytes_ = size; }
  size_t setTxBufferSize(size_t size) SIM_NOT_SIMULATED;
  void setRxInvert(bool is_inverted) SIM_NOT_SIMULATED;
  void setDebugOutput(bool is_on);
  operator bool() const { return baud_; }

  int available() override;
  int peek() override;
  int read() override;
  size_t read(uint8_t *buffer, size_t size);
  size_t read(char *buffer, size_t size) { return read((uint8_t *)buffer, size); }

  // It runs in a task of its own, once the line has gone quiet. A template spares every sketch <functional>.
  template <typename Function>
  void onReceive(Function function, bool only_on_timeout = false) {
    struct Holder : Receiver {
      Function function;
      Holder(Function held) : function(held) {}
      void run() override { function(); }
    };
    setReceiver(new Holder(function));
  }
  void onReceive(decltype(nullptr), bool = false) { setReceiver(nullptr); }
  void onReceive(long null, bool = false) { setReceiver(nullptr); }

  int availableForWrite() override;
  void flush() override;
  void flush(bool keeps_received);
  size_t write(const uint8_t *bytes, size_t count) override;
  size_t write(uint8_t byte) override { return write(&byte, 1); }
  size_t write(unsigned long byte) { return write((uint8_t)byte); }
  size_t write(long byte) { return write((uint8_t)byte); }
  size_t write(unsigned int byte) { return write((uint8_t)byte); }
  size_t write(int byte) { return write((uint8_t)byte); }
  using Print::write;

private:
  struct Receiver {
    virtual ~Receiver() {}
    virtual void run() = 0;
  };
  void setReceiver(Receiver *receiver);
  static void awaitBytes(void *port);

  uint8_t number_;
  int8_t rx_pin_ = -1, tx_pin_ = -1;
  uint32_t baud_ = 0, config_ = SERIAL_8N1;
  size_t rx_buffer_bytes_ = 256;
  SimAnswer available_ = {};
  Receiver *receiver_ = nullptr;
  bool has_task_ = false;
};

extern HardwareSerial Serial, Serial1;
#define Serial0 Serial
#if SOC_UART_NUM > 2
extern HardwareSerial Serial2;
#endif

// Calls the sketch's serialEvent functions. It is for after each loop().
void serialEventRun();
