"""Turns the assembly that reads Xtensa's cycle counter, as FastLED's does, into a call of the core."""

import codecs
import re
from pathlib import Path

from device_tools.support.snapshot import key_of, read_source
from simulator.support.atomic_files import atomic_file
from simulator.support.cache import cache_folder

_OPERANDS = rb'"rsr +%0, *ccount" *: *"=[ar]"'
READS_CYCLES = re.compile(rb"\b(?:__)?asm(?:__)? *(?:(?:__)?volatile(?:__)? *)?\( *" + _OPERANDS)
# Only strings change, so no macro can bring in assembly that was not checked.
_AS_A_CALL = rb'".functype sim_cycle_count () -> (i32)\\ncall sim_cycle_count\\nlocal.set %0" : "=r"'
_LINE_MARKER = re.compile(rb'\n# \d+ "(.+)"')


def remapping_flags(preprocessed: bytes) -> list[str]:
    """The flags that have clang read a changed copy of each file with such assembly."""
    places = (preprocessed.rfind(b"\n# ", 0, each.start()) for each in READS_CYCLES.finditer(preprocessed))
    markers = (_LINE_MARKER.match(preprocessed, max(0, at)) for at in places)
    names = {codecs.escape_decode(marker[1])[0].decode(errors="replace") for marker in markers if marker}
    flags = []
    for name in sorted(names):
        text = read_source(name) if Path(name).is_absolute() and Path(name).is_file() else None
        changed, count = re.subn(_OPERANDS, _AS_A_CALL, text or b"")
        if not count:
            continue
        copy = cache_folder("esp32") / f"{key_of(changed.hex())}.h"
        if read_source(str(copy)) != changed:
            copy.parent.mkdir(parents=True, exist_ok=True)
            with atomic_file(copy) as file:
                file.write(changed)
        flags += ["-Xclang", "-remap-file", "-Xclang", f"{name};{copy}"]
    return flags
