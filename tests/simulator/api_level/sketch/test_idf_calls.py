"""The calls of ESP-IDF and mbedtls that libraries make."""

import base64
import hashlib
import hmac
import json
from contextlib import closing

import pytest

from device_tools.simulate.prepare import prepare
from simulator.errors import NotSimulated

DIAGRAM = {
    "version": 1,
    "parts": [
        {"id": "esp", "type": "board-esp32-devkit-c-v4"},
        {"id": "ring", "type": "wokwi-led-ring", "attrs": {"pixels": "2"}},
    ],
    "connections": [
        ["esp:23", "esp:19"],
        ["esp:4", "ring:DIN"],
        ["esp:5V", "ring:VCC"],
        ["esp:GND.1", "ring:GND"],
    ],
}
SKETCH = """
#include <ArduinoOTA.h>
#include <driver/ledc.h>
#include <driver/rmt_tx.h>
#include <driver/spi_master.h>
#include <esp_wifi.h>
#include <libb64/cencode.h>
#include <mbedtls/base64.h>
#include <mbedtls/sha256.h>
#include <soc/rtc_cntl_reg.h>

void say(const uint8_t *bytes, int size) {
  for (int at = 0; at < size; at++) Serial.printf("%02x", bytes[at]);
  Serial.println();
}

void setup() {
  Serial.begin(115200);
  WRITE_PERI_REG(RTC_CNTL_BROWN_OUT_REG, 0);
  rmt_tx_channel_config_t config = {GPIO_NUM_4, RMT_CLK_SRC_DEFAULT, 10000000, 64, 4};
  rmt_bytes_encoder_config_t bits = {{{3, 1, 9, 0}}, {{9, 1, 3, 0}}, {true}};
  rmt_transmit_config_t once = {};
  rmt_channel_handle_t channel;
  rmt_encoder_handle_t encoder;
  ESP_ERROR_CHECK(rmt_new_tx_channel(&config, &channel));
  ESP_ERROR_CHECK(rmt_new_bytes_encoder(&bits, &encoder));
  uint8_t colors[] = {1, 2, 3, 0x80, 0, 0xFF};
  Serial.printf("disabled %x\\n", rmt_transmit(channel, encoder, colors, 6, &once));
  rmt_enable(channel);
  delay(1);
  ESP_ERROR_CHECK(rmt_transmit(channel, encoder, colors, 6, &once));

  pinMode(19, INPUT);
  ledc_timer_config_t timer = {LEDC_LOW_SPEED_MODE, LEDC_TIMER_10_BIT, LEDC_TIMER_1, 500};
  ledc_channel_config_t pwm = {23, LEDC_LOW_SPEED_MODE, LEDC_CHANNEL_3, LEDC_INTR_DISABLE, LEDC_TIMER_1, 256};
  ESP_ERROR_CHECK(ledc_timer_config(&timer));
  ESP_ERROR_CHECK(ledc_channel_config(&pwm));
  ledc_set_duty(LEDC_LOW_SPEED_MODE, LEDC_CHANNEL_3, 512);
  Serial.printf("before update %lu\\n", pulseIn(19, HIGH));
  ledc_update_duty(LEDC_LOW_SPEED_MODE, LEDC_CHANNEL_3);
  ledc_set_freq(LEDC_LOW_SPEED_MODE, LEDC_TIMER_1, 250);
  delay(10);
  Serial.printf("after update %lu\\n", pulseIn(19, HIGH));

  uint8_t out[32], *text = (uint8_t *)"pump 12";
  size_t size;
  mbedtls_sha256(text, 7, out, false);
  say(out, 32);
  mbedtls_md_hmac(mbedtls_md_info_from_type(MBEDTLS_MD_SHA1), text, 4, text, 7, out);
  say(out, 20);
  Serial.printf("no room %d\\n", mbedtls_base64_encode(out, 12, &size, text, 7));
  base64_encode_chars((char *)text, 7, (char *)out);
  Serial.println((char *)out);
  mbedtls_base64_decode(out, 32, &size, out, 12);
  say(out, size);

  Serial.printf("radio off %x\\n", esp_wifi_get_mac(WIFI_IF_STA, out));
  WiFi.mode(WIFI_STA);
  ESP_ERROR_CHECK(esp_wifi_get_mac(WIFI_IF_STA, out));
  say(out, 3);
  ArduinoOTA.begin();
  Serial.println(ArduinoOTA.getHostname().substring(0, 12));
  delay(2000);
  spi_bus_free(SPI2_HOST);
}
void loop() {}
"""


def test_each_call_works_or_is_refused_by_name(tmp_path):
    (tmp_path / "a.ino").write_text(SKETCH)
    (tmp_path / "diagram.json").write_text(json.dumps(DIAGRAM))
    said = bytearray()
    with closing(prepare(tmp_path).start(on_serial=said.extend)) as device:
        device.wait(10**9)
        assert device.read_state("ring")["pixels"] == ["#020103", "#0080ff"]
        assert said.decode().splitlines()[-11:] == [
            "disabled 103",
            "before update 500",
            "after update 2000",
            hashlib.sha256(b"pump 12").hexdigest(),
            hmac.new(b"pump", b"pump 12", "sha1").hexdigest(),
            "no room -42",
            base64.b64encode(b"pump 12").decode(),
            b"pump 12".hex(),
            "radio off 3001",
            "240ac4",
            "esp32-240ac4",
        ]
        with pytest.raises(NotSimulated, match="spi_bus_free"):
            device.wait(2 * 10**9)
