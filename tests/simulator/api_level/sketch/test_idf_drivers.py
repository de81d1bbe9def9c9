"""I2S, the pulse counter, the cycle counter and the older RMT driver."""

import json
from contextlib import closing

from device_tools.simulate.prepare import prepare

DIAGRAM = {
    "version": 1,
    "parts": [
        {"id": "esp", "type": "board-esp32-devkit-c-v4"},
        {"id": "ring", "type": "wokwi-led-ring", "attrs": {"pixels": "2"}},
    ],
    "connections": [
        ["esp:23", "esp:19"],
        ["esp:22", "esp:18"],
        ["esp:4", "ring:DIN"],
        ["esp:5V", "ring:VCC"],
        ["esp:GND.1", "ring:GND"],
    ],
}
CYCLES = """
uint32_t cycles() {
  uint32_t count;
  __asm__ __volatile__("rsr %0,ccount" : "=a"(count));
  return count;
}
"""
SKETCH = """
#include <ESP_I2S.h>
#include <driver/pcnt.h>
#include <soc/rmt_struct.h>

#include "计数.h"

uint8_t sound[32000];
volatile int limits, refills, ends;

void pulse(int times, int width_us) {
  while (times--) {
    digitalWrite(23, HIGH), delayMicroseconds(width_us);
    digitalWrite(23, LOW), delayMicroseconds(50);
  }
  int16_t count;
  pcnt_get_counter_value(PCNT_UNIT_1, &count);
  Serial.printf("count %d limits %d\\n", count, limits);
}

void setup() {
  Serial.begin(115200);
  I2SClass i2s;
  i2s.setPins(25, 26, 27, 34);
  i2s.begin(I2S_MODE_STD, 16000, I2S_DATA_BIT_WIDTH_16BIT, I2S_SLOT_MODE_MONO);
  memset(sound, 7, sizeof sound);
  uint32_t began = micros();
  int size = i2s.readBytes((char *)sound, 9600);
  Serial.printf("read %d in %lu ms: %d %d\\n", size, (micros() - began + 500) / 1000,
                sound[9599], sound[9600]);
  began = micros();
  size = i2s.write(sound, 9600);
  Serial.printf("wrote %d in %lu ms\\n", size, (micros() - began + 500) / 1000);
  Serial.printf("in use %x\\n", i2s_del_channel(i2s.txChan()));

  uint32_t before = cycles();
  delayMicroseconds(1000);
  Serial.printf("cycles a microsecond %lu\\n", (cycles() - before) / 1000);

  pinMode(23, OUTPUT);
  pinMode(22, OUTPUT);
  pcnt_config_t counter = {19, 18, PCNT_MODE_KEEP, PCNT_MODE_REVERSE, PCNT_COUNT_INC, PCNT_COUNT_DIS, 5, -5,
                           PCNT_UNIT_1};
  ESP_ERROR_CHECK(pcnt_unit_config(&counter));
  pcnt_set_filter_value(PCNT_UNIT_1, 800);
  pcnt_filter_enable(PCNT_UNIT_1);
  pcnt_event_enable(PCNT_UNIT_1, PCNT_EVT_H_LIM);
  pcnt_isr_service_install(0);
  pcnt_isr_handler_add(PCNT_UNIT_1, [](void *) { limits = limits + PCNT.status_unit[1].h_lim_lat; }, nullptr);
  pcnt_counter_clear(PCNT_UNIT_1);
  pulse(7, 50);
  pulse(2, 3);
  digitalWrite(22, HIGH);
  pulse(3, 50);

  rmt_config_t sender = RMT_DEFAULT_CONFIG_TX(4, RMT_CHANNEL_0);
  sender.clk_div = 8;
  ESP_ERROR_CHECK(rmt_config(&sender));
  rmt_set_tx_thr_intr_en(RMT_CHANNEL_0, true, 32);
  rmt_set_tx_intr_en(RMT_CHANNEL_0, true);
  esp_intr_alloc(ETS_RMT_INTR_SOURCE, 0, [](void *) {
    refills = refills + (RMT.int_st.val == BIT(24));
    ends = ends + (RMT.int_st.val == BIT(0));
  }, nullptr, nullptr);
  for (int at = 0; at < 48; at++) {
    bool is_one = 0x0102038000FFull >> (47 - at) & 1;
    RMTMEM.chan[0].data32[at] = {{{is_one ? 9u : 3u, 1, is_one ? 3u : 9u, 0}}};
  }
  delay(1);
  RMT.conf_ch[0].conf1.tx_start = 1;
  int early = ends;
  delay(1);
  Serial.printf("refills %d ends %d then %d\\n", refills, early, ends);
}
void loop() {}
"""


def test_they_keep_the_chips_timing_and_counts(tmp_path):
    (tmp_path / "a.ino").write_text(SKETCH, encoding="utf-8")
    (tmp_path / "计数.h").write_text(CYCLES)
    (tmp_path / "diagram.json").write_text(json.dumps(DIAGRAM))
    said = bytearray()
    with closing(prepare(tmp_path).start(on_serial=said.extend)) as device:
        device.wait(10**9)
        assert said.decode().splitlines()[-8:] == [
            "read 9600 in 300 ms: 0 7",
            # Five of the twenty buffers of 15 ms were free already.
            "wrote 9600 in 225 ms",
            "in use 103",
            "cycles a microsecond 240",
            "count 2 limits 1",
            "count 2 limits 1",
            "count -1 limits 1",
            "refills 1 ends 0 then 1",
        ]
        assert device.read_state("ring")["pixels"] == ["#020103", "#0080ff"]
