"""Each kind of ESP32 firmware file becomes a whole flash, or is refused with its fault."""

import struct
import subprocess
import sys

import pytest
from littlefs import LittleFS, UserContext

from device_tools.simulate.esp_image import load_image
from simulator.boards.catalog import find_board
from simulator.boards.link import ESP_LAYOUTS
from simulator.errors import InputError
from simulator.images.elf import Elf
from simulator.images.esp_format import read_image
from simulator.support.job import Job
from tests import esp_images as made
from tests.esp_images import application, application_elf, bootloader, merged, write
from tests.uploads import esp_table

CHIPS = ("esp32", "esp32c3", "esp32s3")


@pytest.fixture(autouse=True)
def roms(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("AILY_LEX_ESP_ROMS", str(made.write_roms(tmp_path_factory.mktemp("roms"))))


@pytest.fixture
def load(tmp_path):
    """Loads the first of the files."""
    return lambda files, **options: load_image(write(tmp_path, files) / next(iter(files)), Job(), **options)


def segments_of(image):
    at = 24
    for _ in range(image[1]):
        address, length = struct.unpack_from("<II", image, at)
        yield address, at + 8, image[at + 8 : at + 8 + length]
        at += 8 + length


@pytest.mark.parametrize("chip", CHIPS)
def test_an_elf_file_becomes_an_image_with_each_section_in_its_place(load, chip):
    elf = application_elf(chip)
    image = load({"程序.elf": elf})
    assert (image.board.mcu, image.elf.name) == (chip, "程序.elf")
    assert image.supplied == ("bootloader", "partition table")
    segments = list(segments_of(image.flash.contents()[0x10000:]))
    for address, data, _ in Elf(elf).sections():
        start, offset, held = next(each for each in segments if 0 <= address - each[0] < len(each[2]))
        assert held[address - start :].startswith(data)
        if start in made.PLACES[chip][1:3]:
            assert offset % 0x10000 == start % 0x10000
    assert segments[0][1] == 32


def test_esptool_finds_a_made_image_valid(tmp_path):
    (tmp_path / "a.bin").write_bytes(application("esp32s3"))
    command = [sys.executable, "-m", "esptool", "image-info", tmp_path / "a.bin"]
    said = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert (said.count("(valid)"), "ESP32-S3" in said) == (2, True)


@pytest.mark.parametrize("chip", CHIPS)
def test_a_merged_image_is_the_flash_with_or_without_its_padding(load, chip):
    whole = merged(chip)
    for content in (whole, whole[ESP_LAYOUTS[chip].bootloader :]):
        image = load({"A.BIN": content})
        assert (image.flash.contents(), image.supplied) == (whole.ljust(4 * 2**20, b"\xff"), ())


@pytest.mark.parametrize(
    ("own_bootloader", "own_table"),
    [
        ("灯.ino.bootloader.bin", "灯.ino.partitions.bin"),
        ("Bootloader.bin", "partitions.bin"),
        ("bootloader/bootloader.bin", "partition_table/partition-table.bin"),
    ],
)
def test_an_application_boots_with_the_files_beside_it(load, own_bootloader, own_table):
    files = {own_bootloader: bootloader("esp32"), own_table: esp_table(0x30000)}
    image = load({"灯.ino.bin": application("esp32"), **files})
    assert image.flash.read(0x1000) == bootloader("esp32")
    assert (image.flash.read(0x30000), image.supplied) == (application("esp32"), ())


def test_a_spare_bootloader_is_told_the_size_that_the_table_needs(load):
    image = load({"a.bin": application("esp32s3"), "partitions.bin": esp_table(size=0x600000)})
    spare = read_image(image.flash.read(0))
    assert (spare.flash_bytes, spare.is_intact, image.flash.size) == (8 * 2**20, True, 8 * 2**20)
    assert image.supplied == ("bootloader",)


@pytest.mark.parametrize("name", ["flasher_args.json", "lamp.bin", "lamp.elf"])
def test_each_file_of_an_idf_build_leads_to_all_that_it_lists(load, name):
    files = made.idf_build("esp32c3")
    image = load({name: files[name], **files})
    assert (image.flash.read(0x20000), image.flash.read(0x200000)) == (files["lamp.bin"], b"stored")
    assert image.elf.name == "lamp.elf"


def test_the_elf_file_of_another_build_gives_no_lines(load):
    assert load({"a.merged.bin": merged("esp32"), "a.elf": application_elf("esp32")}).elf.name == "a.elf"
    assert load({"a.merged.bin": merged("esp32"), "a.elf": application_elf("esp32", seed=5)}).elf is None


def test_code_in_flash_comes_with_the_mapped_data_that_the_bootloader_insists_on(load):
    image = load({"bare.elf": made.elf_file(made.RISC_V, 0x42000000, [(0x42000000, b"code", True)])})
    assert [each >> 24 for each in read_image(image.flash.program).addresses if each] == [0x3C, 0x42]


def test_a_program_in_ram_needs_no_bootloader(load):
    image = load({"bare.elf": made.elf_file(made.XTENSA, 0x40080000, [(0x40080000, b"code", True)])})
    assert (list(image.flash.regions), image.supplied) == ([0x1000], ())


@pytest.mark.parametrize("kept", [0x1005, 0x1100, 0x5000, 0x8010, 0x8100, 0x10000, 0x10100, -1])
def test_a_merged_image_that_is_cut_off_anywhere_is_named(load, kept):
    with pytest.raises(InputError, match=r"a\.bin .*cut off"):
        load({"a.bin": merged("esp32")[:kept]})


@pytest.mark.parametrize(
    ("files", "problem"),
    [
        ({"a.bin": application("esp32")[:-40]}, "a.bin .*cut off"),
        ({"a.elf": application_elf("esp32c3")[:-40]}, "a.elf .*cut off"),
        (
            made.idf_build("esp32") | {"lamp.bin": application("esp32")[:900]},
            "application at 0x20000.*cut off",
        ),
        ({"a.bin": merged("esp32")[:-99] + bytes(99)}, "damaged"),
        ({"a.bin": merged("esp32", application("esp32s3"))}, "application is for an esp32s3"),
        (
            {"a.bin": application("esp32"), "bootloader.bin": bootloader("esp32c3")},
            "bootloader is for an esp32c3",
        ),
        ({"a.bin": merged("esp32s2")}, "for an esp32s2, and only"),
        ({"a.elf": application_elf("esp32s2")}, "for an esp32s2, and only"),
        ({"a.elf": made.elf_file(made.RISC_V, 0, [(0x80000000, b"code", True)])}, "not for an ESP32"),
        ({"a.bin": bootloader("esp32")}, "only a bootloader"),
        ({"a.bin": "version https://git-lfs"}, "not an ESP32 image"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_an_image_that_cannot_boot_is_named(load, files, problem):
    with pytest.raises(InputError, match=problem):
        load(files)


@pytest.mark.parametrize("board", ["esp32-s3", "uno"])
def test_an_image_for_another_chip_than_the_boards_is_named(load, board):
    with pytest.raises(InputError, match=f"for an esp32c3, but the {find_board(board).title} has"):
        load({"a.bin": merged("esp32c3")}, board=find_board(board))


@pytest.mark.parametrize("has_partition", [False, True])
def test_files_go_where_micropython_mounts_them(load, has_partition):
    vfs = struct.pack("<2sBBII16s4x", b"\xaa\x50", 1, 0x81, 0x200000, 0x40000, b"vfs")
    table = vfs * has_partition + esp_table()[:64]
    program = application("esp32", b"MicroPython v1.22.0 on 2023-12-27\0")
    flash = load({"a.bin": merged("esp32", program, table)}).flash
    assert flash.micropython_version == "1.22.0"
    start, end = (0x200000, 0x240000) if has_partition else (0x150000, 0x400000)
    contents = flash.with_files({"main.py": b"import x", "lib/驱动/x.py": b"1"}).contents()
    context = UserContext(buffer=bytearray(contents[start:end]))
    disk = LittleFS(context, mount=False, block_size=4096, block_count=(end - start) // 4096)
    disk.mount()
    with disk.open("lib/驱动/x.py", "rb") as file:
        assert (file.read(), disk.listdir("/")) == (b"1", ["lib", "main.py"])
    with pytest.raises(InputError, match="cannot be put in this image's file system"):
        flash.with_files({"large": bytes(end - start)})
