"""The bootloaders' parsers, given seeded input in pieces of any size."""

import random
import zlib

import pytest

from simulator.boards.esp32_chips import ESP_CHIPS
from simulator.bootloaders import slip
from simulator.bootloaders.avr import AvrMemories, Memory
from simulator.bootloaders.esp import Command, EspLoader
from simulator.bootloaders.esp_chips import FLASH_BYTES, SpiFlash
from simulator.bootloaders.stk500v1 import Stk500v1
from simulator.bootloaders.stk500v2 import Stk500v2, framed
from tests.simulator.bootloaders.packets import START_STUB, SYNC, begin, block, request, words

PAGE, SIZE, LOCKED = 128, 2048, 1536


@pytest.fixture(params=range(8))
def rng(request):
    return random.Random(request.param)


def pieces(rng, data):
    while data:
        count = rng.choice([1, 2, 7, 300])
        yield data[:count]
        data = data[count:]


def feed(rng, loader, data):
    return b"".join(loader.receive(piece) for piece in pieces(rng, data))


def memories():
    return AvrMemories(b"abc", PAGE, Memory(SIZE, LOCKED), Memory(64))


def v1_page(address, data):
    return b"U" + (address // 2).to_bytes(2, "little") + b" d\0\x80F" + data + b" "


def v2_page(address, data):
    return framed(1, b"\x06" + (address // 2).to_bytes(4)) + framed(2, b"\x13\0\x80" + bytes(7) + data)


AVRS = [(Stk500v1, b"0 P ", v1_page), (Stk500v2, framed(0, b"\x01"), v2_page)]


@pytest.mark.parametrize(("protocol", "greeting", "page"), AVRS, ids=["v1", "v2"])
def test_pages_land_however_the_bytes_are_split(protocol, greeting, page, rng):
    expected, stream, chip = bytearray(b"\xff" * SIZE), greeting, memories()
    for _ in range(20):
        address, data = rng.randrange(0, SIZE, PAGE), rng.randbytes(PAGE)
        stream += page(address, data)
        if address < LOCKED:
            expected[address : address + PAGE] = data
    assert feed(rng, protocol(chip), stream) == protocol(memories()).receive(stream)
    assert chip.flash.contents == expected


@pytest.mark.parametrize("protocol", [Stk500v1, Stk500v2])
def test_text_is_never_an_upload(protocol, rng):
    for _ in range(200):
        loader = protocol(memories())
        assert loader.receive(bytes(rng.choices(b"abdtuAPQU 1\r\n", k=9))) == b""
        assert (loader.has_left, loader.is_uploading) == (True, False)


def test_any_v1_commands_leave_the_bootloader_section_alone(rng):
    chip = memories()
    for _ in range(300):
        noise = bytes(rng.choices(b"     0ABEPUVdtuF\0\0\1\xff", k=60))
        feed(rng, Stk500v1(chip), b"0 P " + noise)
    assert chip.flash.contents[LOCKED:] == b"\xff" * (SIZE - LOCKED)


def test_every_whole_v2_message_gets_an_answer_with_its_number(rng):
    loader = Stk500v2(memories())
    for number in range(256):
        command = rng.choice([each for each in range(0x20) if each != 0x11])
        body = bytes([command, *rng.choices(b"\0\0\1\x30\xff", k=rng.randrange(14))])
        answer = feed(rng, loader, framed(number, body))
        assert (answer, answer[5]) == (framed(number, answer[5:-1]), command)


def test_a_damaged_v2_page_is_neither_written_nor_answered(rng):
    chip = memories()
    loader = Stk500v2(chip)
    loader.receive(framed(0, b"\x01"))
    message = bytearray(framed(1, b"\x13\0\x80" + bytes(7) + rng.randbytes(PAGE)))
    message[rng.randrange(5, len(message))] ^= 1 << rng.randrange(8)
    assert feed(rng, loader, bytes(message)) == b""
    assert chip.is_blank
    assert loader.receive(framed(2, b"\x10")) == framed(2, b"\x10\0")


def test_slip_gives_back_any_packets_and_drops_an_endless_one(rng):
    packets = [bytes(rng.choices(b"\xc0\xdb\xdc\xdda", k=rng.randrange(1, 30))) for _ in range(50)]
    decoder = slip.Decoder()
    assert decoder.feed(bytes(slip.LONGEST_FRAME * 2)) == []
    stream = b"".join(map(slip.encode, packets))
    assert [packet for piece in pieces(rng, stream) for packet in decoder.feed(piece)] == packets


def esp(is_stub=False):
    flash = SpiFlash()
    loader = EspLoader(ESP_CHIPS["esp32c3"], flash)
    loader.receive(START_STUB if is_stub else b"")
    return loader, flash


def statuses(answers):
    return [packet[8:10] for packet in slip.Decoder().feed(answers)]


@pytest.mark.parametrize(("is_stub", "refusal"), [(False, b"\1\x07"), (True, b"\1\xc1")])
def test_a_damaged_block_is_refused_and_can_be_sent_again(is_stub, refusal, rng):
    (loader, flash), data = esp(is_stub), rng.randbytes(900)
    packed = zlib.compress(data)
    stream = begin(4096, len(data), 0x10) + block(0, packed, 0x11, rng.randrange(1, 256))
    assert statuses(feed(rng, loader, stream)) == [b"\0\0", refusal]
    assert flash.read(4096, 900) == b"\xff" * 900
    assert statuses(feed(rng, loader, block(0, packed, 0x11))) == [b"\0\0"]
    assert flash.read(4096, 900) == data


@pytest.mark.parametrize(
    "stream",
    [
        block(0, b"no begin"),
        begin(FLASH_BYTES - 4, 8),
        begin(0, 8) + block(1, b"skipped one"),
        begin(0, 8, 0x10) + block(0, b"not deflated", 0x11),
        begin(0, 8, 0x10) + block(0, zlib.compress(bytes(99_999)), 0x11),
        request(Command.ERASE_FLASH),
    ],
    ids=["no begin", "past the end", "out of order", "not deflated", "too long", "stub only"],
)
def test_the_rom_refuses_what_it_cannot_do(stream):
    loader, flash = esp()
    assert statuses(loader.receive(stream))[-1][0] == 1
    assert not flash.contents.strip(b"\xff")


@pytest.mark.parametrize("is_stub", [False, True])
def test_every_whole_request_gets_an_answer(is_stub, rng):
    loader, flash = esp(is_stub)
    for _ in range(150):
        command = rng.choice([*Command, 0x7F])
        data = words(*rng.choices([0, 1, 64, 4096, 2**32 - 1], k=rng.randrange(6))) + rng.randbytes(
            rng.randrange(2)
        )
        answer = slip.Decoder().feed(feed(rng, loader, request(command, data, 0xEF)))
        assert answer[0][:2] == bytes([1, command])
        loader.has_left = False
    assert len(flash.contents) == FLASH_BYTES


def test_the_rom_learns_a_speed_and_hears_no_other():
    loader, _ = esp()
    assert len(statuses(loader.receive(SYNC, 74_880))) == 8
    assert loader.receive(SYNC, 115_200) == b""
    loader.receive(request(Command.CHANGE_BAUDRATE, words(921_600, 0)), 74_880)
    assert (bool(loader.receive(SYNC, 74_880)), bool(loader.receive(SYNC, 921_600))) == (False, True)
