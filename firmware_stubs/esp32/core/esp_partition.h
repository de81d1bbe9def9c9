// Partitions of the flash, and the choice of which to boot. Each call is refused when it is made.
#pragma once
#include "esp_err.h"
#include "refusal.h"

#define SPI_FLASH_SEC_SIZE 4096
#define ESP_IMAGE_HEADER_MAGIC 0xE9

typedef enum { ESP_PARTITION_TYPE_APP, ESP_PARTITION_TYPE_DATA } esp_partition_type_t;
typedef enum { ESP_PARTITION_SUBTYPE_DATA_SPIFFS = 0x82, ESP_PARTITION_SUBTYPE_ANY = 0xFF } esp_partition_subtype_t;
typedef struct {
  esp_partition_type_t type;
  esp_partition_subtype_t subtype;
  uint32_t address, size;
  char label[17];
} esp_partition_t;

static inline const esp_partition_t *esp_partition_find_first(esp_partition_type_t type, esp_partition_subtype_t subtype,
                                                              const char *label) SIM_REFUSES
static inline const esp_partition_t *esp_ota_get_running_partition(void) SIM_REFUSES
static inline const esp_partition_t *esp_ota_get_next_update_partition(const esp_partition_t *after) SIM_REFUSES
static inline esp_err_t esp_ota_set_boot_partition(const esp_partition_t *partition) SIM_REFUSES
