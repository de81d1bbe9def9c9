"""Each kind of ESP32 firmware goes to the right place, through the real esptool."""

import json
import random
from contextlib import suppress

import pytest
from serial.rfc2217 import SET_BAUDRATE, PortManager

from device_tools.errors import ProjectError
from device_tools.flash import FlashFailed, flash
from device_tools.flash.esp_plan import plan_binary, plan_flasher_args
from device_tools.flash.report import describe
from device_tools.serving.board import ServedBoard
from simulator.boards.link import ESP_LAYOUTS
from simulator.errors import InputError
from simulator.support.job import Job
from tests.uploads import Cable, esp_image, esp_merged, esp_table


@pytest.fixture
def save(tmp_path):
    def write(name, data):
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    return write


def flasher_args(files, chip="esp32s3", **more):
    return json.dumps({"flash_files": files, "extra_esptool_args": {"chip": chip}, **more}).encode()


@pytest.mark.parametrize("chip", ESP_LAYOUTS)
def test_whole_images_start_where_the_chip_needs(save, chip):
    merged, bootloader = esp_merged(chip), ESP_LAYOUTS[chip].bootloader
    assert plan_binary(save("merged.bin", merged), Job()).regions == {0: merged}
    micropython = merged[bootloader:]
    assert plan_binary(save("micropython.bin", micropython), Job()).regions == {bootloader: micropython}


def test_a_lone_application_goes_where_the_boards_table_will_boot_it(save):
    application = esp_image("esp32", seed=5)
    merged = bytearray(esp_merged("esp32", esp_table(0x20000, ota=True), 0x20000))
    merged[0xE000:0xE004] = bytes([2, 0, 0, 0])
    told = []
    with ServedBoard("esp32") as served:
        assert flash(save("固件.BIN", merged[0x1000:]), served.url, job=Job(progress=told.append)).verified
        assert served.read_flash().startswith(merged)
        result = flash(save("app.bin", application), served.url)
        after = served.read_flash()
    assert after.startswith(application, 0x20000)
    assert after[0xE000:0x10000] == b"\xff" * 0x2000
    assert (result.verified, result.notes) == (True, ())
    assert "Writing: 100%" in told


def test_an_application_on_a_blank_board_comes_with_a_warning(save):
    with ServedBoard("esp32-c3") as served:
        result = flash(save("app.bin", esp_image("esp32c3")), served.url)
        assert served.read_flash().startswith(esp_image("esp32c3"), 0x10000)
    assert "cannot start yet" in describe(result)


def test_rfc_2217_is_not_negotiated_again_for_each_command(save, mocker):
    negotiated = mocker.spy(PortManager, "_telnet_process_subnegotiation")
    merged = esp_merged("esp32")
    with ServedBoard("esp32", transport="rfc2217") as served:
        assert flash(save("merged.bin", merged), served.url).verified
        assert served.read_flash().startswith(merged)
    assert 0 < sum(call.args[1][1:2] == SET_BAUDRATE for call in negotiated.call_args_list) < 10


def test_flasher_args_place_each_file(save, tmp_path):
    save("table.bin", esp_table())
    save("app.bin", esp_image("esp32s3"))
    files = {"0x8000": "table.bin", "0x30000": ".\\app.bin", "": ""}
    save("flasher_args.json", b"\xef\xbb\xbf" + flasher_args(files, flash_settings={"flash_mode": "dio"}))
    with ServedBoard("esp32-s3") as served:
        assert flash(tmp_path, served.url).verified
        assert served.read_flash().startswith(esp_image("esp32s3"), 0x30000)


def test_a_wrong_chip_is_refused_before_anything_is_written(save):
    file = save("merged.bin", esp_merged("esp32s3"))
    with ServedBoard("esp32-c3") as served:
        with pytest.raises(InputError, match="for an esp32s3, but the board is 'esp32-c3'"):
            flash(file, served.url, board="esp32-c3")
        with pytest.raises(FlashFailed, match="is an ESP32-C3, but the firmware is for an esp32s3"):
            flash(file, served.url)
        assert not served.read_flash().strip(b"\xff")


def flip_two_bits(data):
    """They cancel in the packet's checksum."""
    places = [at for at in range(-200, -100) if 0 < data[at] < 0x80][:2]
    return bytes(byte ^ (at - len(data) in places) for at, byte in enumerate(data))


@pytest.mark.parametrize("fault", [flip_two_bits, lambda data: None])
def test_a_corrupted_block_or_a_cut_link_is_no_success(save, fault):
    def at_flash_data(data):
        return fault(data) if data.startswith(b"\xc0\x00\x11") and len(data) > 1000 else data

    with (
        ServedBoard("esp32") as served,
        Cable(served.url, at_flash_data) as cable,
        pytest.raises(FlashFailed, match="incomplete program"),
    ):
        flash(save("merged.bin", esp_merged("esp32")), cable.url)


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.bin", b"", "empty"),
        ("a.bin", b"text", "not an ESP32 image"),
        ("a.bin", esp_image("esp32")[:-40], "cut off"),
        ("a.bin", esp_merged("esp32")[:-40], "cut off"),
        ("a.bin", esp_image("esp32")[:-1] + b"?", "damaged"),
        ("a.bin", b"\xff" * 0x1000 + esp_merged("esp32c3"), "where an esp32c3 needs"),
        ("bootloader.bin", esp_image("esp32"), "only the bootloader"),
    ],
    ids=range(7),
)
def test_a_file_that_cannot_boot_is_refused(save, name, data, message):
    with pytest.raises(InputError, match=message):
        plan_binary(save(name, data), Job())


def test_an_application_must_fit_the_table_beside_it(save):
    save("a.ino.bootloader.bin", esp_image("esp32"))
    save("a.ino.partitions.bin", esp_table(size=0x1000))
    with pytest.raises(InputError, match="partition holds 4096"):
        plan_binary(save("a.ino.bin", esp_image("esp32")), Job())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"[]", "not as ESP-IDF"),
        (flasher_args({}), "names no file"),
        (flasher_args({"0x0": "../secret.bin"}), "outside"),
        (flasher_args({"0x0": "a.bin", "0x1000": "a.bin"}), "runs into"),
        (flasher_args({"0x0": "a.bin"}, "esp32"), "is for an esp32s3"),
        (flasher_args({"0x0": "a.bin"}, app={"encrypted": "true"}), "encryption"),
        (flasher_args({"0x0": "a.bin"}, flash_settings={"flash_mode": "dio "}), "flash-mode=dio "),
    ],
)
def test_bad_flasher_args_are_refused(save, tmp_path, text, message):
    save("a.bin", esp_image("esp32s3"))
    with pytest.raises((ProjectError, InputError), match=message):
        plan_flasher_args(save("flasher_args.json", text), Job(folders=(tmp_path,)))


def test_a_mangled_application_is_refused_or_kept_whole(save):
    chance = random.Random(1)
    for _ in range(300):
        data = bytearray(esp_image("esp32", 64)[: chance.choice([None, chance.randrange(1, 144)])])
        data[chance.randrange(min(len(data), 32))] = chance.randrange(256)
        with suppress(InputError):
            assert plan_binary(save("a.bin", data), Job()).application == data
