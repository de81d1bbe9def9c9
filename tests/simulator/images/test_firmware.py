"""Reading firmware files."""

import random
import subprocess

import pytest

from simulator.errors import InputError
from simulator.images.firmware import read_firmware
from tests.simulator.rig import Rig, compile_firmware


def _as_hex(folder, image: bytes) -> bytes:
    (folder / "image.bin").write_bytes(image)
    subprocess.run(["avr-objcopy", "-Ibinary", "-Oihex", "image.bin", "image.hex"], cwd=folder, check=True)
    return (folder / "image.hex").read_bytes()


def _read(folder, content: bytes, name="固件.hex"):
    (folder / name).write_bytes(content)
    return read_firmware(folder / name)


@pytest.mark.parametrize("size", [1, 17, 70_000, 200_001])
def test_what_objcopy_writes_reads_back(tmp_path, size):
    image = random.Random(size).randbytes(size)
    assert _read(tmp_path, _as_hex(tmp_path, image)).flash == image


def test_line_ends_a_bom_and_letter_case_change_nothing(tmp_path):
    image = bytes(range(100))
    text = _as_hex(tmp_path, image)
    for variant in (text.replace(b"\r", b""), b"\xef\xbb\xbf" + text, text.lower(), text + b"\n\n"):
        assert _read(tmp_path, variant, "A.HEX").flash == image


def test_every_cut_and_every_changed_digit_is_refused(tmp_path):
    text = _as_hex(tmp_path, bytes(range(40))).rstrip()
    for place in range(len(text)):
        with pytest.raises(InputError, match="cut off"):
            _read(tmp_path, text[:place])
        if text[place] in b"0123456789ABCDEF":
            with pytest.raises(InputError, match="line"):
                _read(
                    tmp_path, text[:place] + (b"2" if text[place] == ord("1") else b"1") + text[place + 1 :]
                )


def test_a_damaged_elf_is_read_or_refused_but_never_a_crash(tmp_path):
    content = compile_firmware(tmp_path, "a.c", "int main(void) { return 0; }").read_bytes()
    rng, refused = random.Random(2), 0
    for _ in range(300):
        damaged = bytearray(content[: rng.choice([len(content), rng.randrange(1, 300)])])
        damaged[rng.randrange(min(150, len(damaged)))] = rng.randrange(256)
        try:
            _read(tmp_path, bytes(damaged), "a.elf")
        except InputError:
            refused += 1
    assert 50 < refused < 300


def test_firmware_for_another_chip_is_refused(tmp_path):
    with pytest.raises(InputError, match="another board"):
        Rig(read_firmware(compile_firmware(tmp_path, "a.c", "int main(void) {}", "atmega2560")))
    with pytest.raises(InputError, match="another board"):
        Rig(_read(tmp_path, _as_hex(tmp_path, bytes(40_000))))
