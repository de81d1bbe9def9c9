"""A sketch and a MicroPython program meet the same ADC, PWM, NVS and sleep."""

import pytest

IMPORTS = "from machine import ADC, PWM, Pin, lightsleep, wake_reason\nimport esp32, time"


@pytest.fixture(params=["sketch", "micropython"])
def start(request, lab, micropython):
    """Starts one of two programs that do the same, after a pause in which a test can hold pins."""

    def start(board, sketch, python, includes=""):
        if request.param == "sketch":
            return lab.start({}, "", f"delay(10); {sketch}", "delay(1000);", includes, board=board)
        program = f"{IMPORTS}\ntime.sleep_ms(10)\n{python}\ntime.sleep(99)"
        return micropython.start(program, board=board)

    start.is_sketch = request.param == "sketch"
    return start


def test_adc_steps_attenuation_and_the_c3s_unusable_adc2(start):
    device = start(
        "esp32-c3",
        """for (int pin : {3, 5}) Serial.println(analogRead(pin));
        Serial.println(analogReadMilliVolts(3));
        analogSetAttenuation(ADC_6db);
        Serial.println(analogRead(3));
        Serial.println(analogReadMilliVolts(3));""",
        "a = ADC(3, atten=ADC.ATTN_11DB)\n"
        "print(a.read())\ntry: ADC(5)\nexcept OSError: print(0)\nprint(a.read_uv() // 1000)\n"
        "a.atten(ADC.ATTN_6DB); print(a.read(), a.read_uv() // 1000, sep='\\n')",
    )
    device.hold_pin("3", 2.9)
    device.hold_pin("5", 1.2)
    assert device.run_ms(200).lines() == ["3600", "0", "2900", "4095", "2200"]
    assert any("GPIO5 is on ADC2, which does not work" in each for each in device.circuit.findings)


def test_pwm_duty_is_a_share_of_two_to_the_bits_and_timers_run_out(start):
    device = start(
        "esp32-c3",
        """int made = 0;
        for (int pin : {0, 1, 3, 4, 6}) made += ledcAttach(pin, 1000 + 250 * pin, 10);
        Serial.println(made);
        ledcWrite(0, 768);
        ledcWrite(1, 1023);""",
        "made = []\nfor pin in (0, 1, 3, 4, 6):\n"
        "  try: made.append(PWM(Pin(pin), freq=1000 + 250 * pin))\n  except RuntimeError: pass\n"
        "print(len(made)); made[0].duty(768); made[1].duty(1023)",
    )
    assert device.run_ms(200).lines() == ["4"]
    pulses = device.read_pulses("0")
    assert (pulses.frequency_hz, pulses.duty) == pytest.approx((1000, 0.75), rel=1e-5)
    assert all(device.run_ms(0.1).read_pin("1") for _ in range(10))


def test_a_small_blob_takes_three_nvs_entries(start):
    device = start(
        "esp32-c3",
        """Preferences store;
        store.begin("log");
        int count = 0;
        while (store.putBytes(String(count).c_str(), "abc", 3)) count++;
        Serial.println(count);""",
        "store = esp32.NVS('log'); count = 0\ntry:\n"
        "  while True: store.set_blob(str(count), b'abc'); count += 1\nexcept OSError: print(count)",
        "#include <Preferences.h>",
    )
    # MicroPython's partition has one page more. The namespace takes an entry.
    usable_pages = 4 if start.is_sketch else 5
    assert device.run_ms(500).lines() == [str((usable_pages * 126 - 1) // 3)]


@pytest.mark.parametrize(("board", "wakes_at_one"), [("esp32", False), ("esp32-s3", True)])
def test_only_the_first_esp32_needs_all_ext1_pins_low(start, board, wakes_at_one):
    device = start(
        board,
        """esp_sleep_enable_ext1_wakeup(1 << 4 | 1 << 13, (esp_sleep_ext1_wakeup_mode_t)0);
        esp_light_sleep_start();
        Serial.println(esp_sleep_get_wakeup_cause());""",
        "esp32.wake_on_ext1([Pin(4), Pin(13)], esp32.WAKEUP_ALL_LOW); lightsleep(); print(wake_reason())",
    )
    for pin in ("4", "13"):
        device.hold_pin(pin, 3.3)
    assert device.run_ms(200).lines() == []
    device.hold_pin("4", 0)
    assert device.run_ms(20).lines() == ["3"] * wakes_at_one
    device.hold_pin("13", 0)
    assert device.run_ms(20).lines() == ["3"]
