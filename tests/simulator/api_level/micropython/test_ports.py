"""The heap, floats, modules, pins and errors are those of the board's own firmware."""

import random
import struct

import pytest

from simulator.errors import FirmwareCrash, NotSimulated
from simulator.images.micropython_wasm import read_interpreter
from simulator.wasm.code import Binary

PICO, PICO_W = "wokwi-pi-pico", "pico"


def test_a_patch_that_does_not_match_is_an_error():
    with pytest.raises(AssertionError, match="0 times, not 1"):
        Binary(read_interpreter()).replace(54, b"no such code", b"")


@pytest.mark.parametrize(
    ("board", "fits", "too_large"), [("esp32", 105, 115), ("esp32-s3", 155, 165), ("pico", 190, 230)]
)
def test_an_object_must_fit_one_area_of_the_heap(micropython, board, fits, too_large):
    assert micropython.start(f"print(len(bytes({fits}_000)))", board=board).said() == [f"{fits}000"]
    with pytest.raises(FirmwareCrash, match=r"MemoryError.*no object can be larger than \d+ KiB"):
        micropython.start(f"bytes({too_large}_000)", board=board).said()


def test_small_objects_fill_the_heap_and_the_stubs_still_work(micropython):
    board = micropython.start("""
        from machine import Pin
        pin, chain, count = Pin(2, Pin.OUT), None, 0
        try:
            while True:
                chain = (chain, count)
                count += 1
        except MemoryError:
            pin.on()
            chain = None
        print(count * 16)
    """)
    assert 160_000 < int(board.said(500)[0]) < 166_592


def test_the_stubs_garbage_does_not_fragment_the_heap(micropython):
    board = micropython.start("""
        from machine import ADC
        adc, volts = ADC(34), []
        for _ in range(2000):
            volts.append(adc.read() * 0.5)
        print(len(bytes(60_000)))
    """)
    assert board.said(500) == ["60000"]


@pytest.mark.parametrize("result", ["time.localtime()", "time.time_ns(), time.time_ns()", "spi.read(64)"])
def test_results_that_the_program_keeps_fill_its_heap(micropython, result):
    program = f"""
        import machine, time
        spi, kept = machine.SPI(1, 20_000_000), [None] * 4000
        time.sleep(2)
        for place in range(4000):
            kept[place] = {result}
    """
    with pytest.raises(FirmwareCrash, match="MemoryError"):
        micropython.start(program).said(4000)


def test_the_stubs_modules_and_buffers_take_none_of_the_heap(micropython):
    board = micropython.start("""
        import gc
        gc.collect()
        before = gc.mem_free()
        import asyncio, requests, network, umqtt.robust, hashlib
        gc.collect()
        print(before - gc.mem_free() < 1000)
        data = bytes(100_000)
        print(len(hashlib.sha1(data).digest()))
    """)
    assert board.said() == ["True", "20"]


def test_the_stubs_garbage_is_collected_though_the_program_has_disabled_that(micropython):
    board = micropython.start("""
        import gc, machine
        pin = machine.Pin(2, machine.Pin.OUT)
        gc.disable()
        for _ in range(10_000):
            pin.toggle()
        print("done")
    """)
    assert board.said(1000) == ["done"]


def test_floats_have_single_precision(micropython):
    expected = {
        "0.1 + 0.2": "0.3",
        "1 / 3": "0.33333334",
        "16777216.0 + 1": "16777216.0",
        "int(float(1_700_000_001))": "1700000000",
        "1e38 * 10, 1e-46": "inf 0.0",
        "math.sqrt(2), math.pi == 3.1415927": "1.4142135 True",
        "float('1.23456789012'), json.loads('16777217.0')": "1.2345679 16777216.0",
        "'%.3f' % 100000.123": "100000.125",
        "struct.pack('>d', 0.1).hex()": "3fb99999a0000000",
        "array.array('f', [0.1])[0] == array.array('d', [0.1])[0] == 0.1": "True",
        "(1 + 2j) / 3": "(0.33333334+0.6666667j)",
    }
    program = "import array, json, math, struct\n" + "".join(f"print({each})\n" for each in expected)
    assert micropython.start(program).said() == list(expected.values())


def test_arithmetic_and_its_text_agree_with_ieee_754(micropython):
    def single(value):
        return struct.unpack("f", struct.pack("f", value))[0]

    draw = random.Random(1)
    numbers = [single(draw.uniform(-1, 1) * 10 ** draw.randint(-9, 9)) for _ in range(60)]
    pairs = list(zip(numbers[::2], numbers[1::2], strict=True))
    lines = micropython.start(f"for a, b in {pairs}: print(a + b, a * b, a / b)").said(500)
    assert [[single(float(word)) for word in line.split()] for line in lines] == [
        [single(a + b), single(a * b), single(a / b)] for a, b in pairs
    ]


def test_only_a_pico_has_the_groups_and_spans_of_a_match(micropython):
    program = """
        import re
        found = re.search("(b+)(x)?(c)", "温度abbc")
        print(found.groups(), found.span(), found.start(3), found.end(1), found.span(2), found.group(0))
    """
    assert micropython.start(program, board="pico").said() == ["('bb', None, 'c') (3, 6) 5 5 (-1, -1) bbc"]
    with pytest.raises(FirmwareCrash, match=r"AttributeError.*groups"):
        micropython.start(program).said()


@pytest.mark.parametrize(
    ("board", "present"),
    [
        ("esp32", "btree espnow network requests umqtt usocket"),
        (PICO_W, "aioble network requests usocket"),
        (PICO, ""),
    ],
)
def test_each_firmware_has_its_own_modules(micropython, board, present):
    program = """
        found = []
        for name in "aioble btree espnow network requests umqtt usocket".split():
            try:
                found.append(__import__(name).__name__)
            except ImportError:
                pass
        print(*found)
    """
    assert micropython.start(program, board=board).said() == [present]


def test_a_pico_takes_a_missing_library_from_the_project(micropython):
    with pytest.raises(FirmwareCrash, match=r"no module named 'umqtt'.*lib folder"):
        micropython.start("import umqtt.robust", board=PICO_W).said()
    files = {"lib/umqtt/robust.py": "print('own')"}
    assert micropython.start("import umqtt.robust", board=PICO_W, files=files).said() == ["own"]


@pytest.mark.parametrize(
    "use",
    ["PWM('LED')", "Pin('LED').irq(print)", "Pin('LED', Pin.IN, Pin.PULL_UP)", "Pin(32)", "Pin('GP25')"],
)
def test_the_led_of_a_pico_w_is_no_gpio(micropython, use):
    with pytest.raises(FirmwareCrash, match="ValueError"):
        micropython.start(f"from machine import PWM, Pin\n{use}", board=PICO_W).said()


@pytest.mark.parametrize(
    ("board", "pin", "level"), [(PICO, "25", 1), (PICO, "'LED'", 1), (PICO_W, "'LED'", 1), (PICO_W, "25", 0)]
)
def test_gpio25_lights_the_led_only_without_the_radio(micropython, board, pin, level):
    program = f"from machine import Pin\nled = Pin({pin}, Pin.OUT)\nled.on()\nprint(led.value())"
    device = micropython.start(program, board=board)
    assert device.said() == ["1"]
    assert device.engine.gpios[25].level == level


def test_a_peripheral_on_the_radios_select_line_is_refused(micropython):
    with pytest.raises(NotSimulated, match="selects the radio"):
        micropython.start("import machine\nmachine.PWM(25)", board=PICO_W).said()


def test_only_an_esp32_refuses_to_connect_while_it_connects(micropython):
    program = """
        import network
        radio = network.WLAN()
        radio.active(True)
        radio.connect("home", "password")
        radio.connect("home", "password")
        print("taken")
    """
    assert micropython.start(program, board=PICO_W).said() == ["taken"]
    with pytest.raises(FirmwareCrash, match="OSError: Wifi Internal State Error"):
        micropython.start(program).said()


@pytest.mark.parametrize(("board", "pin", "error"), [("esp32", 4, "TIMEOUT"), ("esp32-c3", 5, "INVALID_ARG")])
def test_a_reading_that_adc2_cannot_make_raises(micropython, board, pin, error):
    program = f"import machine, network\nnetwork.WLAN().active(True)\nmachine.ADC({pin}).read()"
    with pytest.raises(FirmwareCrash, match=f"OSError.*ESP_ERR_{error}"):
        micropython.start(program, board=board).said()


def test_an_esp32s_calls_go_about_as_deep_as_on_the_chip(micropython):
    program = """
        import machine
        def descend(left):
            return descend(left - 1) if left else machine.ADC(34).read() >= 0
        print(descend(%d))
    """
    assert micropython.start(program % 45).said() == ["True"]
    with pytest.raises(FirmwareCrash, match="maximum recursion"):
        micropython.start(program % 60).said(500)
