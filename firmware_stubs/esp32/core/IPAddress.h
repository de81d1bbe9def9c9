// An IPv4 address. As a number, its first part is the lowest byte.
#pragma once
#include "Print.h"

// Whichever of unsigned int and unsigned long is not uint32_t.
#if SIM_CORE_VERSION == 2
typedef unsigned long SimOtherUint32;
#else
typedef unsigned int SimOtherUint32;
#endif

class IPAddress : public Printable {
public:
  IPAddress() : IPAddress(0, 0, 0, 0) {}
  IPAddress(uint8_t first, uint8_t second, uint8_t third, uint8_t fourth)
      : parts_{first, second, third, fourth} {}
  IPAddress(uint32_t address) { memcpy(parts_, &address, sizeof parts_); }
  IPAddress(int address) : IPAddress((uint32_t)address) {}
  IPAddress(SimOtherUint32 address) : IPAddress((uint32_t)address) {}
  IPAddress(const uint8_t *parts) { memcpy(parts_, parts, sizeof parts_); }
  IPAddress(const char *text) : IPAddress() { fromString(text); }

  bool fromString(const char *text);
  bool fromString(const String &text) { return fromString(text.c_str()); }
  String toString(bool with_zone = false) const;
  size_t printTo(Print &out) const override { return out.print(toString()); }

  operator uint32_t() const { return parts_[0] | parts_[1] << 8 | parts_[2] << 16 | (uint32_t)parts_[3] << 24; }
  bool operator==(const IPAddress &other) const { return *this == other.parts_; }
  bool operator==(const uint8_t *parts) const { return !memcmp(parts_, parts, sizeof parts_); }
  bool operator==(uint32_t address) const { return *this == IPAddress(address); }
  bool operator==(int address) const { return *this == IPAddress(address); }
  uint8_t operator[](int index) const { return parts_[index]; }
  uint8_t &operator[](int index) { return parts_[index]; }
  uint8_t *raw_address() { return parts_; }

private:
  uint8_t parts_[4];
};

extern const IPAddress INADDR_NONE;
