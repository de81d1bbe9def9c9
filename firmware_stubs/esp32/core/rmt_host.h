// The host calls that both RMT drivers make.
#pragma once
#include "sim/host.h"

extern "C" {
SIM_IMPORT(rmt.open) bool host_rmt_open(int pin, bool sends, uint32_t frequency_hz);
SIM_IMPORT(rmt.close) bool host_rmt_close(int pin);
SIM_IMPORT(rmt.set_idle) bool host_rmt_set_idle(int pin, bool sends, int value);
SIM_IMPORT(rmt.wait) bool host_rmt_wait(int pin, uint64_t timeout_ns);
}
