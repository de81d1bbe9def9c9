// The ESP object: facts about the chip and its memory.
#pragma once
#include "refusal.h"
#include "WString.h"
#include "sim/host.h"

typedef enum { FM_QIO, FM_QOUT, FM_DIO, FM_DOUT, FM_FAST_READ, FM_SLOW_READ, FM_UNKNOWN = 0xFF } FlashMode_t;

class EspClass {
public:
  [[noreturn]] void restart();
  [[noreturn]] void deepSleep(uint64_t duration_us);

  uint32_t getHeapSize();
  uint32_t getFreeHeap();
  uint32_t getMinFreeHeap();
  uint32_t getMaxAllocHeap();
  uint32_t getPsramSize();
  uint32_t getFreePsram();
  uint32_t getMinFreePsram();
  uint32_t getMaxAllocPsram();

  const char *getChipModel();
  uint16_t getChipRevision();
  uint8_t getChipCores();
  uint32_t getCpuFreqMHz();
  uint32_t getCycleCount();
  uint64_t getEfuseMac();
  const char *getSdkVersion();
  const char *getCoreVersion();

  uint32_t getFlashChipSize() { return 4 << 20; }
  bool flashRead(uint32_t offset, uint32_t *data, size_t size) SIM_REFUSES
  bool flashWrite(uint32_t offset, uint32_t *data, size_t size) SIM_REFUSES
  bool flashEraseSector(uint32_t sector) SIM_REFUSES
  uint32_t getFlashChipSpeed() { return 80000000; }
  FlashMode_t getFlashChipMode() { return FM_QIO; }
  uint32_t getFreeSketchSpace();
  uint32_t getSketchSize() SIM_REFUSES
  String getSketchMD5() SIM_NOT_SIMULATED;
};

extern EspClass ESP;
