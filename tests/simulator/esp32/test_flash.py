"""The flash chip and the PSRAM, through SPI1 and through the MMU, and the SHA block."""

import hashlib

import pytest

from simulator.cpu32.bus import FAULT
from simulator.errors import FirmwareCrash, InputError
from tests.simulator.esp32.rig import BOARDS, Esp32Rig, c3_program

SPI1, MIB = 0x60002000, 2**20
WRITE_ENABLE, PROGRAM, ERASE, READ, READ_STATUS, READ_ID = 0x06, 0x02, 0x20, 0x03, 0x05, 0x9F


def command(rig, code, address=0, sent=b"", wanted=0, *, to_psram=False):
    is_first = rig.soc.chip.name == "esp32"
    user, w0 = SPI1 + (0x1C if is_first else 0x18), SPI1 + (0x80 if is_first else 0x58)
    rig.write(SPI1 + 4, address << 8 if is_first else address)
    rig.write(SPI1 + 0x34, 1 if to_psram else 2)
    rig.write(user, 3 << 30 | bool(wanted) << 28 | bool(sent) << 27)
    for offset, value in ((8, 7 << 28 | code), (12, 8 * len(sent) - 1), (16, 8 * wanted - 1)):
        rig.write(user + offset, value)
    rig.write(w0, int.from_bytes(sent, "little"))
    rig.write(SPI1, 1 << 18)
    assert rig.read(SPI1) == 0
    return rig.read(w0).to_bytes(4, "little")[:wanted]


@pytest.mark.parametrize("board", BOARDS)
def test_flash_is_written_as_flash_is_and_outlasts_a_reset(board):
    rig = Esp32Rig(board, flash=b"\xf0" * 0x3000)
    command(rig, PROGRAM, 0x10FF, b"\0")
    assert command(rig, READ, 0x10FF, wanted=1) == b"\xf0"
    command(rig, WRITE_ENABLE)
    command(rig, PROGRAM, 0x10FF, b"\x3c\x1f")
    command(rig, WRITE_ENABLE)
    command(rig, ERASE, 0x2345)
    rig.engine.reset()
    flash = rig.engine.flash
    assert (flash[0x10FF:0x1101], flash[0x1000], flash[0x1FFF:0x2001]) == (b"\x30\xf0", 0x10, b"\xf0\xff")
    assert command(rig, READ, 0x10FF, wanted=2) == b"\x30\xf0"


@pytest.mark.parametrize(("image_bytes", "size_code"), [(1, 22), (4 * MIB + 1, 23)])
def test_the_flash_chip_is_large_enough_for_the_image(image_bytes, size_code):
    rig = Esp32Rig(flash=bytes(image_bytes))
    assert (command(rig, READ_ID, wanted=3)[2], len(rig.engine.flash)) == (size_code, 1 << size_code)


def test_sizes_that_no_chip_has_are_refused():
    with pytest.raises(InputError, match="larger than the 16 MiB"):
        Esp32Rig(flash=bytes(16 * MIB + 1))
    with pytest.raises(InputError, match="PSRAM of 3 MiB"):
        Esp32Rig("esp32", psram_bytes=3 * MIB)


@pytest.mark.parametrize(
    ("board", "entry", "address"),
    [
        ("esp32", 0x3FF10004, 0x3F410000),
        ("esp32-c3", 0x600C5004, 0x3C010000),
        ("esp32-s3", 0x600C5004, 0x42010000),
    ],
)
def test_the_mmu_shows_a_page_of_flash_until_a_reset(board, entry, address):
    rig = Esp32Rig(board, flash=bytes(0x20000) + b"page")
    rig.write(entry, 2)
    assert rig.read(address).to_bytes(4, "little") == b"page"
    assert rig.machine.bus.write(address, 0, 4, 0) == FAULT
    rig.engine.reset()
    assert rig.machine.bus.read(address, 4, 0) == FAULT


@pytest.mark.parametrize(
    ("board", "entry", "page", "address"),
    [("esp32", 0x3FF10000 + 4 * 1152, 2, 0x3F800000), ("esp32-s3", 0x600C5000, 1 << 15 | 1, 0x3C000000)],
)
def test_psram_answers_and_is_mapped_only_where_there_is_one(board, entry, page, address):
    rig = Esp32Rig(board, psram_bytes=4 * MIB)
    assert command(rig, READ_ID, wanted=2, to_psram=True) == b"\x0d\x5d"
    rig.write(entry, page)
    rig.write(address, 0x64636261)
    assert command(rig, READ, 0x10000, wanted=4, to_psram=True) == b"abcd"
    assert command(Esp32Rig(board), READ_ID, wanted=2, to_psram=True) == b"\xff\xff"


def test_an_erase_keeps_the_chip_busy_for_its_time():
    rig = Esp32Rig()
    command(rig, WRITE_ENABLE)
    command(rig, ERASE)
    assert [command(rig.run_ms(ms), READ_STATUS, wanted=1) for ms in (44, 2)] == [b"\1", b"\0"]


ERASING = r"""
static int ask(void) { while (!(REG(0x6000001C) & 0xFF)) {} return REG(0x60000000); }
static volatile int kind, sum;
static void use_flash(void) {
  if (kind == 'c') ((void (*)(void))0x42000000)();
  if (kind == 'd') sum += *(volatile char *)0x3C000000;
}
static void on_input(void) { kind = ask(); REG(0x60000010) = 1; use_flash(); put('i'); }
"""
ERASE_WITH_THE_CACHE_OFF = """
  REG(0x600C5000) = 0; REG(0x600C4000) = 1;
  for (int i = 0; i < 40000; i++) { kind = 'c' + i % 2; use_flash(); }  /* Now it is translated */
  REG(0x60000024) = 1; REG(0x60000010) = 1; REG(0x6000000C) = 1; attach(21, on_input);
  REG(0x600C4000) = 0;
  REG(0x60002004) = 0x1000; REG(0x60002000) = 1 << 30; REG(0x60002000) = 1 << 24;
  do REG(0x60002000) = 1 << 27; while (REG(0x6000202C) & 1);
  REG(0x600C4000) = 1;
  put('e');
"""


def erasing():
    """Its flash begins with a function that only returns."""
    return Esp32Rig("esp32-c3", c3_program(ERASE_WITH_THE_CACHE_OFF, ERASING), flash=b"\x82\x80").run_ms(30)


@pytest.mark.parametrize(
    ("kind", "text"), [(b"c", "ran code at 0x42000000"), (b"d", "used data at 0x3c000000")]
)
def test_a_handler_that_uses_flash_during_an_erase_crashes(kind, text):
    rig = erasing()
    rig.engine.write_serial(kind)
    with pytest.raises(FirmwareCrash, match=f"Cache disabled .* {text}.* IRAM_ATTR"):
        rig.run_ms(5)


def test_a_handler_may_run_from_ram_during_an_erase_and_from_flash_after_it():
    rig = erasing()
    for kind, ms in ((b"r", 40), (b"c", 5), (b"d", 5)):
        rig.engine.write_serial(kind)
        rig.run_ms(ms)
    assert rig.serial == b"ieii"


@pytest.mark.parametrize(
    ("board", "table", "address", "control", "enable"),
    [
        ("esp32", 0x3FF10000, 0x3F400000, 0x3FF00040, 8),
        ("esp32", 0x3FF10000 + 4 * 77, 0x400D0000, 0x3FF00058, 8),
        ("esp32-s3", 0x600C5000, 0x3C000000, 0x600C4000, 1),
        ("esp32-s3", 0x600C5000, 0x42000000, 0x600C4060, 1),
    ],
)
def test_each_cache_opens_its_own_addresses(board, table, address, control, enable):
    rig = Esp32Rig(board, flash=b"\7\0\0\0")
    rig.write(table, 0)
    rig.write(control, enable)
    assert rig.machine.load(address, 4) == 7
    rig.write(control, 0)
    with pytest.raises(FirmwareCrash, match="Cache disabled"):
        rig.machine.load(address, 4)


def padded(message, block_bytes):
    length_bytes = block_bytes // 8
    zeros = -(len(message) + 1 + length_bytes) % block_bytes
    whole = message + b"\x80" + bytes(zeros) + (8 * len(message)).to_bytes(length_bytes)
    return [whole[at : at + block_bytes] for at in range(0, len(whole), block_bytes)]


@pytest.mark.parametrize(
    ("board", "name", "selector"),
    [
        *(("esp32", name, 0x80 + 16 * at) for at, name in enumerate(["sha1", "sha256", "sha384", "sha512"])),
        *(("esp32-s3", name, at) for at, name in enumerate(["sha1", "sha224", "sha256", "sha384", "sha512"])),
    ],
)
def test_the_sha_block_agrees_with_hashlib(board, name, selector):
    rig, message = Esp32Rig(board), bytes(range(200))
    expected = hashlib.new(name, message)
    text, start, result, order = 0x3FF03000, 0x3FF03000 + selector, 0x3FF03000, "big"
    if board != "esp32":
        text, start, result, order = 0x6003B080, 0x6003B010, 0x6003B040, "little"
        rig.write(0x6003B000, selector)
    for number, block in enumerate(padded(message, expected.block_size)):
        for at in range(0, len(block), 4):
            rig.write(text + at, int.from_bytes(block[at : at + 4], order))
        rig.write(start + 4 * bool(number), 1)
    if board == "esp32":
        rig.write(start + 8, 1)
    words = (rig.read(result + at).to_bytes(4, order) for at in range(0, expected.digest_size, 4))
    assert b"".join(words) == expected.digest()
