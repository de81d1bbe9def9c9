// The host calls that the RMT drivers make.
#pragma once
#include "sim/host.h"

#ifdef __cplusplus
extern "C" {
#endif
SIM_IMPORT(rmt.open) bool host_rmt_open(int pin, bool sends, uint32_t frequency_hz);
SIM_IMPORT(rmt.close) bool host_rmt_close(int pin);
SIM_IMPORT(rmt.set_idle) bool host_rmt_set_idle(int pin, bool sends, int value);
SIM_IMPORT(rmt.wait) bool host_rmt_wait(int pin, uint64_t timeout_ns);
SIM_IMPORT(rmt.left_ns) uint32_t host_rmt_left_ns(int pin);
SIM_IMPORT(rmt_encoders.add_symbols) void host_rmt_add_symbols(int pin, const void *symbols, size_t size);
SIM_IMPORT(rmt_encoders.send) bool host_rmt_send_added(int pin);
#ifdef __cplusplus
}
#endif
