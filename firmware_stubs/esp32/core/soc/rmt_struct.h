// The RMT's memory, and the registers that start it, as FastLED uses them on version 2 of the core.
// Starting reads the whole transmission at once, so the interrupts that refill the memory all come then.
#pragma once
#include "driver/rmt.h"

#ifdef __cplusplus
extern "C++" {
struct SimRmtStart {
  void operator=(int is_set);
};

// It has the names of all four chips. Only starting has an effect.
struct SimRmtControl {
  SimRmtStart tx_start, tx_start_n;
  bool mem_rd_rst, mem_rst, conf_update, tx_stop, mem_rd_rst_n, apb_mem_rst_n, conf_update_n, tx_stop_n;
};

inline struct {
  union {
    SimRmtControl tx_conf[RMT_CHANNEL_MAX], chnconf0[RMT_CHANNEL_MAX];
    struct {
      SimRmtControl conf1;
    } conf_ch[RMT_CHANNEL_MAX];
  };
  struct {
    volatile uint32_t val;
  } int_st, int_ena, int_clr;
} RMT;

inline struct {
  struct {
    rmt_item32_t data32[SOC_RMT_MEM_WORDS_PER_CHANNEL];
  } chan[RMT_CHANNEL_MAX];
} RMTMEM;

inline void sim_rmt_interrupt(int place) {
  RMT.int_st.val = BIT(place);
  sim_rmt_handler(sim_rmt_argument);
  RMT.int_st.val = 0;
}

inline void SimRmtStart::operator=(int is_set) {
#if CONFIG_IDF_TARGET_ESP32
  constexpr int END_STRIDE = 3, FIRST_THRESHOLD = 24;
#elif CONFIG_IDF_TARGET_ESP32S2
  constexpr int END_STRIDE = 3, FIRST_THRESHOLD = 12;
#else
  constexpr int END_STRIDE = 1, FIRST_THRESHOLD = 8;
#endif
  if (!is_set) return;
  auto channel = rmt_channel_t(((char *)this - (char *)RMT.tx_conf) / sizeof(SimRmtControl));
  SimRmtChannel &self = sim_rmt_channels[channel];
  int room = self.config.mem_block_num * SOC_RMT_MEM_WORDS_PER_CHANNEL;
  if (!sim_rmt_handler || !self.threshold || room % self.threshold) sim_not_simulated("This use of the RMT's registers");
  for (int at = 0;; at = (at + self.threshold) % room) {
    rmt_item32_t *items = (rmt_item32_t *)&RMTMEM.chan[channel] + at, *end = items + self.threshold;
    host_rmt_add_symbols(self.config.gpio_num, items, self.threshold * sizeof *items);
    while (items < end && items->duration0 && items->duration1) items++;
    if (items < end) break;
    sim_rmt_interrupt(FIRST_THRESHOLD + channel);
  }
  sim_rmt_send(channel, [](void *ended) {
    if (sim_rmt_channels[(uintptr_t)ended].interrupts_at_end) sim_rmt_interrupt(END_STRIDE * (uintptr_t)ended);
  });
}
}
#endif
