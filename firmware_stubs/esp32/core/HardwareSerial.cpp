#include "Arduino.h"

extern "C" {
SIM_IMPORT(serial.open) void host_serial_open(int port, uint32_t baud, uint32_t config, int rx, int tx, size_t room);
SIM_IMPORT(serial.check_default_pins) void host_serial_check_default_pins();
SIM_IMPORT(serial.close) void host_serial_close(int port);
SIM_IMPORT(serial.write) size_t host_serial_write(int port, const void *data, size_t size);
SIM_IMPORT(serial.room) int host_serial_room(int port);
SIM_IMPORT(serial.flush) void host_serial_flush(int port);
SIM_IMPORT(serial.available) int host_serial_available(int port);
SIM_IMPORT(serial.peek) int host_serial_peek(int port);
SIM_IMPORT(serial.read) size_t host_serial_read(int port, void *buffer, size_t room);
}

namespace {
struct DefaultPins {
  int8_t rx, tx;
};

DefaultPins defaultPins(int port) {
#if CONFIG_IDF_TARGET_ESP32 && SIM_CORE_VERSION >= 3
  if (port == 2) host_serial_check_default_pins();
#endif
#if SOC_UART_NUM > 2
  if (port == 2) return {RX2, TX2};
#endif
  return port ? DefaultPins{RX1, TX1} : DefaultPins{CONFIG_ESP_CONSOLE_UART_RX_GPIO, CONFIG_ESP_CONSOLE_UART_TX_GPIO};
}
}  // namespace

// They are ready before any constructor runs.
HardwareSerial Serial(0), Serial1(1);
#if SOC_UART_NUM > 2
HardwareSerial Serial2(2);
#endif

void HardwareSerial::begin(unsigned long baud, uint32_t config, int8_t rx_pin, int8_t tx_pin, bool is_inverted,
                           unsigned long, uint8_t) {
  if (is_inverted) sim_not_simulated("An inverted serial port");
  if (!baud) sim_not_simulated("Detecting a serial port's speed");
  config_ = config;
  if (rx_pin >= 0) rx_pin_ = rx_pin;
  if (tx_pin >= 0) tx_pin_ = tx_pin;
  if (number_ >= SOC_UART_NUM) return sim_warn("This chip has no serial port %d.", number_);
  if (rx_pin_ < 0 && tx_pin_ < 0) {
    DefaultPins pins = defaultPins(number_);
    rx_pin_ = pins.rx;
    tx_pin_ = pins.tx;
  }
  host_serial_open(number_, baud, config, rx_pin_, tx_pin_, rx_buffer_bytes_);
  baud_ = baud;
}

void HardwareSerial::end() {
  host_serial_close(number_);
  setReceiver(nullptr);
  baud_ = 0;
}

bool HardwareSerial::setPins(int8_t rx_pin, int8_t tx_pin, int8_t cts_pin, int8_t rts_pin) {
  if (cts_pin >= 0 || rts_pin >= 0) sim_not_simulated("A serial port's flow control");
  if (rx_pin >= 0) rx_pin_ = rx_pin;
  if (tx_pin >= 0) tx_pin_ = tx_pin;
  updateBaudRate(baud_);
  return true;
}

void HardwareSerial::updateBaudRate(unsigned long baud) {
  if (baud_) begin(baud, config_);
}

void HardwareSerial::setDebugOutput(bool is_on) {
  // The log goes to port 0, which is the default.
  if (is_on && number_) sim_not_simulated("Logging to another serial port");
}

int HardwareSerial::available() { return SIM_POLL(available_, host_serial_available(number_)); }
int HardwareSerial::peek() { return available() ? host_serial_peek(number_) : -1; }
int HardwareSerial::availableForWrite() { return host_serial_room(number_); }
void HardwareSerial::flush() { host_serial_flush(number_); }

size_t HardwareSerial::read(uint8_t *buffer, size_t size) {
  return available() ? host_serial_read(number_, buffer, size) : 0;
}

int HardwareSerial::read() {
  uint8_t byte;
  return read(&byte, 1) ? byte : -1;
}

void HardwareSerial::flush(bool keeps_received) {
  flush();
  while (!keeps_received && available()) read();
}

size_t HardwareSerial::write(const uint8_t *bytes, size_t count) {
  return count ? host_serial_write(number_, bytes, count) : 0;
}

void HardwareSerial::setReceiver(Receiver *receiver) {
  constexpr int STACK_BYTES = 2048;
  // The old one is not deleted, since it may be the caller.
  receiver_ = receiver;
  if (receiver && !has_task_) {
    has_task_ = xTaskCreate(awaitBytes, "uart_event_task", STACK_BYTES, this, configMAX_PRIORITIES - 1, nullptr);
  }
}

void HardwareSerial::awaitBytes(void *argument) {
  // The console delivers up to 16 bytes at once, so a shorter gap is no silence.
  constexpr uint64_t QUIET_BITS = 170;
  constexpr int FIFO_THRESHOLD = 120;
  auto &port = *(HardwareSerial *)argument;
  for (int left = 0;; left = host_serial_available(port.number_)) {
    int count;
    while ((count = host_serial_available(port.number_)) <= left) {
      left = count;
      sim_wait_news(SIM_FOREVER);
    }
    for (int before = left; count > before && count - left < FIFO_THRESHOLD && port.baud_;) {
      sim_sleep_until(sim_now_ns() + QUIET_BITS * 1000000000 / port.baud_);
      before = count;
      count = host_serial_available(port.number_);
    }
    if (port.receiver_) port.receiver_->run();
  }
}

__attribute__((weak)) void serialEvent();
__attribute__((weak)) void serialEvent1();
__attribute__((weak)) void serialEvent2();

void serialEventRun() {
  if (serialEvent && Serial.available()) serialEvent();
  if (serialEvent1 && Serial1.available()) serialEvent1();
#if SOC_UART_NUM > 2
  if (serialEvent2 && Serial2.available()) serialEvent2();
#endif
}
