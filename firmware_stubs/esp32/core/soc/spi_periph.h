// The SPI buses' signals in the GPIO matrix, which is not simulated.
#pragma once
#include "refusal.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  uint8_t spiclk_out, spid_out, spiq_in;
} spi_signal_conn_t;

static inline const spi_signal_conn_t *sim_spi_signals(void) { sim_not_simulated("spi_periph_signal"); }
#define spi_periph_signal sim_spi_signals()

#ifdef __cplusplus
}
#endif
