// ESP-IDF's SPI buses. Its driver is not simulated, though the SPI library is.
#pragma once
#include "esp_err.h"
#include "refusal.h"
#include "sdkconfig.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { SPI1_HOST, SPI2_HOST, SPI3_HOST, SPI_HOST_MAX } spi_host_device_t;
#if CONFIG_IDF_TARGET_ESP32
#define HSPI_HOST SPI2_HOST
#define VSPI_HOST SPI3_HOST
#endif
typedef enum { SPI_DMA_DISABLED, SPI_DMA_CH1, SPI_DMA_CH2, SPI_DMA_CH_AUTO } spi_common_dma_t;
typedef enum { SPI_CLK_SRC_DEFAULT = 4 } spi_clock_source_t;

typedef struct {
  int mosi_io_num, miso_io_num, sclk_io_num, quadwp_io_num, quadhd_io_num;
  int data4_io_num, data5_io_num, data6_io_num, data7_io_num;
  int max_transfer_sz;
  uint32_t flags;
  int intr_flags;
} spi_bus_config_t;

static inline esp_err_t spi_bus_initialize(spi_host_device_t host, const spi_bus_config_t *config, int dma) SIM_REFUSES
static inline esp_err_t spi_bus_free(spi_host_device_t host) SIM_REFUSES

#ifdef __cplusplus
}
#endif
