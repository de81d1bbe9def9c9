"""Small ESP32 ELF files and images of our own, and folders of stand-ins for Espressif's files."""

import json
import random
import re
import struct

from device_tools.simulate.esp_files import ROM_NAMES
from simulator.boards.link import ESP_LAYOUTS
from simulator.images.elf import Elf
from simulator.images.esp_elf import image_of_elf
from tests.uploads import esp_table

XTENSA, RISC_V = 94, 243
# The processor, and the addresses of mapped data, mapped code, code in RAM and data in RAM.
PLACES = {
    "esp32": (XTENSA, 0x3F400020, 0x400D0020, 0x40080000, 0x3FFB0000),
    "esp32c3": (RISC_V, 0x3C020020, 0x42000020, 0x40380000, 0x3FC88000),
    "esp32s3": (XTENSA, 0x3C030020, 0x42000020, 0x40374000, 0x3FC90000),
    "esp32s2": (XTENSA, 0x3F000020, 0x40080020, 0x40022000, 0x3FFC0000),
}


def elf_file(machine, entry, sections, symbols=()):
    """`sections` are rows of an address, the bytes, and whether it is code. `symbols` are at `entry`."""
    body, headers = b"", [bytes(40)]
    for address, data, is_code in sections:
        flags = 6 if is_code else 2
        headers.append(struct.pack("<10I", 0, 1, flags, address, 52 + len(body), len(data), 0, 0, 4, 0))
        body += data
    names, table = b"\0", bytes(16)
    for name in symbols:
        table += struct.pack("<3IBxH", len(names), entry, 0, 0x10, 1)
        names += name.encode() + b"\0"
    headers.append(struct.pack("<10I", 0, 2, 0, 0, 52 + len(body), len(table), len(headers) + 1, 1, 4, 16))
    body += table
    headers.append(struct.pack("<10I", 0, 3, 0, 0, 52 + len(body), len(names), 0, 0, 1, 0))
    body += names
    fields = (2, machine, 1, entry, 0, 52 + len(body), 0, 52, 32, 0, 40, len(headers), len(headers) - 1)
    return b"\x7fELF\1\1\1".ljust(16, b"\0") + struct.pack("<2H5I6H", *fields) + body + b"".join(headers)


def application_elf(chip, text=b"", seed=0):
    machine, drom, irom, iram, dram = PLACES[chip]
    noise = random.Random(seed).randbytes
    sections = [
        (drom, noise(256), False),
        (drom + 0x100, text + noise(701), False),
        (irom, noise(3000), True),
    ]
    return elf_file(machine, iram, [*sections, (iram, noise(1022), True), (dram, noise(40), False)])


def application(chip, text=b"", seed=0):
    return image_of_elf(Elf(application_elf(chip, text, seed)), chip)


def bootloader(chip, seed=1):
    machine, *_, iram, _ = PLACES[chip]
    code = b"no partition table\0" + random.Random(seed).randbytes(500)
    return image_of_elf(Elf(elf_file(machine, iram, [(iram, code, True)])), chip)


def merged(chip, program=None, table=None):
    data = b"\xff" * ESP_LAYOUTS[chip].bootloader + bootloader(chip)
    data = data.ljust(0x8000, b"\xff") + (table or esp_table())
    return data.ljust(0x10000, b"\xff") + (program or application(chip))


def micropython_image(chip):
    """It starts at its bootloader, as the downloads do."""
    program = application(chip, b"MicroPython v1.26.1 on 2025-09-11\0")
    return merged(chip, program)[ESP_LAYOUTS[chip].bootloader :]


def idf_build(chip):
    """The files of ESP-IDF's build folder, by name."""
    listed = {
        hex(ESP_LAYOUTS[chip].bootloader): "bootloader/bootloader.bin",
        "0x9000": "partition_table/partition-table.bin",
        "0x20000": "lamp.bin",
        "0x200000": "storage.bin",
    }
    return {
        "flasher_args.json": json.dumps(
            {"flash_files": listed, "extra_esptool_args": {"chip": chip}}
        ).encode(),
        "bootloader/bootloader.bin": bootloader(chip),
        "partition_table/partition-table.bin": esp_table(0x20000),
        "lamp.bin": application(chip),
        "lamp.elf": application_elf(chip),
        "storage.bin": b"stored",
    }


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def write_roms(folder, rom=b"never read"):
    files = {names[0]: rom for names in ROM_NAMES.values()}
    return write(folder, files | {f"{chip}-bootloader.bin": bootloader(chip, seed=7) for chip in ROM_NAMES})


_ROM_MAIN = """
  REG(0x600C4000) = 1;  /* The cache is on */
  REG(0x600C5000) = 0; REG(0x600C5004) = 1;  /* The first two pages of flash, at 0x3C000000 */
  u32 *image = (u32 *)((REG(0x3C008000) & 0xFFFF) == 0x50AA ? 0x3C010000 : 0x3C000000);
  volatile u32 *program = (u32 *)image[6];
  for (u32 i = 0; i < image[7] / 4; i++) program[i] = image[8 + i];
  ((void (*)(void))image[1])();
  print((char *)(image + 9));
  while (!(REG(0x6000001C) & 0x3FF)) {}
  REG(8) = 1;
"""
_RETURN = struct.pack("<I", 0x00008067)


def write_c3_rom(folder):
    """A ROM of our own. It calls the program in flash, prints its text, and crashes at any input."""
    from tests.simulator.esp32.rig import c3_program

    sections = [(address, data, True) for address, data in c3_program(_ROM_MAIN).chunks]
    return write_roms(folder, elf_file(RISC_V, 0x40000000, sections, ("_data_start", "_data_end")))


def c3_greeting(text):
    """The image that makes that ROM print this."""
    program = elf_file(RISC_V, 0x40390000, [(0x40390000, _RETURN + text.encode() + bytes(32), True)])
    return image_of_elf(Elf(program), "esp32c3")


_LATE_CRASH = r"""__attribute__((noinline)) void store(volatile int *at) { *at = 1; }
__attribute__((noinline)) void app_main(void) {
  print("ready\n"); wait_us(8000); print("last words\n"); store((int *)REG(0x50000000)); put('!');
}"""


def c3_late_crash():
    """An ELF file for that ROM. After a banner, its program prints "ready", and crashes 8 ms later."""
    from tests.simulator.esp32.rig import c3_elf

    return c3_elf(r'print("loader\n"); app_main();', _LATE_CRASH, in_ram=True).read_bytes()


def has_backtrace(text):
    """Whether it shows that crash by source line, once."""
    lines = re.findall(r"in (store|app_main)\(\) at \S*main\.c:(\d+)", text)
    return [name for name, _ in lines] == ["store", "app_main"] and int(lines[1][1]) == int(lines[0][1]) + 2
