#include "Arduino.h"
#include "esp_mac.h"

extern "C" SIM_IMPORT(identity.mac) void host_identity_mac(uint8_t *mac, int offset);

EspClass ESP;

esp_err_t esp_efuse_mac_get_default(uint8_t *mac) { return esp_read_mac(mac, ESP_MAC_WIFI_STA); }

esp_err_t esp_read_mac(uint8_t *mac, esp_mac_type_t type) {
  host_identity_mac(mac, type);
  return ESP_OK;
}

static uint32_t cpu_mhz = F_CPU / 1000000;

bool setCpuFrequencyMhz(uint32_t frequency_mhz) {
  for (uint32_t possible : {240, 160, 80, 40, 20, 10}) {
    if (frequency_mhz != possible || possible > F_CPU / 1000000) continue;
    if (possible < F_CPU / 1000000) sim_warn("At %u MHz the chip is slower, but the simulated code is not.", possible);
    cpu_mhz = possible;
    return true;
  }
  return false;
}

uint32_t getCpuFrequencyMhz() { return cpu_mhz; }
uint32_t getXtalFrequencyMhz() { return 40; }
uint32_t getApbFrequency() { return min(cpu_mhz * 1000000, (uint32_t)APB_CLK_FREQ); }

void EspClass::restart() { esp_restart(); }
void EspClass::deepSleep(uint64_t duration_us) { esp_deep_sleep(duration_us); }

uint32_t EspClass::getHeapSize() { return heap_caps_get_total_size(MALLOC_CAP_INTERNAL); }
uint32_t EspClass::getFreeHeap() { return heap_caps_get_free_size(MALLOC_CAP_INTERNAL); }
uint32_t EspClass::getMinFreeHeap() { return heap_caps_get_minimum_free_size(MALLOC_CAP_INTERNAL); }
uint32_t EspClass::getMaxAllocHeap() { return heap_caps_get_largest_free_block(MALLOC_CAP_INTERNAL); }
uint32_t EspClass::getPsramSize() { return sim_psram_bytes(); }
uint32_t EspClass::getFreePsram() { return heap_caps_get_free_size(MALLOC_CAP_SPIRAM); }
uint32_t EspClass::getMinFreePsram() { return heap_caps_get_minimum_free_size(MALLOC_CAP_SPIRAM); }
uint32_t EspClass::getMaxAllocPsram() { return heap_caps_get_largest_free_block(MALLOC_CAP_SPIRAM); }
uint32_t EspClass::getFreeSketchSpace() { return sim_app_bytes(); }

const char *EspClass::getChipModel() {
#if CONFIG_IDF_TARGET_ESP32
  return "ESP32-D0WDQ6";
#elif CONFIG_IDF_TARGET_ESP32S2
  return "ESP32-S2";
#elif CONFIG_IDF_TARGET_ESP32S3
  return "ESP32-S3";
#else
  return "ESP32-C3";
#endif
}

uint16_t EspClass::getChipRevision() { return 0; }
uint8_t EspClass::getChipCores() { return SOC_CPU_CORES_NUM; }
uint32_t EspClass::getCpuFreqMHz() { return cpu_mhz; }
const char *EspClass::getSdkVersion() { return esp_get_idf_version(); }
const char *EspClass::getCoreVersion() { return ESP_ARDUINO_VERSION_STR; }

extern "C" unsigned sim_cycle_count() { return sim_now_ns() * cpu_mhz / 1000; }
uint32_t EspClass::getCycleCount() { return sim_cycle_count(); }

uint64_t EspClass::getEfuseMac() {
  uint64_t mac = 0;
  esp_efuse_mac_get_default((uint8_t *)&mac);
  return mac;
}
