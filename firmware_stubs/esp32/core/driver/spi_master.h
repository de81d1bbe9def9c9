// ESP-IDF's SPI master driver. Each call is refused when it is made.
#pragma once
#include "driver/spi_common.h"
#include "esp_heap_caps.h"
#include "freertos/FreeRTOS.h"

#ifdef __cplusplus
extern "C" {
#endif

#define SPI_TRANS_USE_RXDATA (1 << 2)
#define SPI_TRANS_USE_TXDATA (1 << 3)
#define SPI_DEVICE_HALFDUPLEX (1 << 4)
#define SPI_DEVICE_NO_DUMMY (1 << 6)

typedef struct spi_transaction_t {
  uint32_t flags;
  uint16_t cmd;
  uint64_t addr;
  size_t length, rxlength;
  void *user;
  union {
    const void *tx_buffer;
    uint8_t tx_data[4];
  };
  union {
    void *rx_buffer;
    uint8_t rx_data[4];
  };
} spi_transaction_t;

typedef void (*transaction_cb_t)(spi_transaction_t *transaction);
typedef struct {
  uint8_t command_bits, address_bits, dummy_bits, mode;
  spi_clock_source_t clock_source;
  uint16_t duty_cycle_pos, cs_ena_pretrans;
  uint8_t cs_ena_posttrans;
  int clock_speed_hz, input_delay_ns, spics_io_num;
  uint32_t flags;
  int queue_size;
  transaction_cb_t pre_cb, post_cb;
} spi_device_interface_config_t;
typedef struct spi_device_t *spi_device_handle_t;

static inline esp_err_t spi_bus_add_device(spi_host_device_t host, const spi_device_interface_config_t *config,
                                           spi_device_handle_t *device) SIM_REFUSES
static inline esp_err_t spi_bus_remove_device(spi_device_handle_t device) SIM_REFUSES
static inline esp_err_t spi_device_get_actual_freq(spi_device_handle_t device, int *frequency_khz) SIM_REFUSES
static inline esp_err_t spi_device_transmit(spi_device_handle_t device, spi_transaction_t *what) SIM_REFUSES
static inline esp_err_t spi_device_polling_transmit(spi_device_handle_t device, spi_transaction_t *what) SIM_REFUSES
static inline esp_err_t spi_device_queue_trans(spi_device_handle_t device, spi_transaction_t *what, TickType_t wait)
    SIM_REFUSES
static inline esp_err_t spi_device_get_trans_result(spi_device_handle_t device, spi_transaction_t **what,
                                                    TickType_t wait) SIM_REFUSES

#ifdef __cplusplus
}
#endif
