"""The AVR engine in a circuit, beside libsimavr and avr8js."""

import os
import tempfile
from contextlib import closing
from pathlib import Path
from time import process_time
from unittest.mock import patch

from device_tools.simulate.prepare import Prepared, prepare
from device_tools.support.durations import NS_PER_S
from simulator.images.firmware import read_firmware
from tests.bench.circuits import DISPLAY_ADDRESS
from tests.bench.measure import cpu_s
from tests.bench.peers import CLOCK_HZ, Avr8js
from tests.oracles.simavr import Simavr

SECONDS = 10
WARM_UP_SECONDS = 60
PEER_SECONDS = 4
"""Their cost per second does not depend on the length of the run."""
HEADING = (
    *("CPU per simulated second", "simavr", "avr8js", "aily-lex", "Against simavr"),
    *(f"First {SECONDS} s, nothing cached", "Against simavr", "Serial output"),
)


def _ours(prepared: Prepared) -> tuple[float, float, bytes]:
    """CPU per second from switching on with an empty cache, and a minute later; and the first bytes."""
    with tempfile.TemporaryDirectory() as cache, patch.dict(os.environ, AILY_LEX_CACHE=cache):
        began_s = process_time()
        with closing(prepared.start()) as device:
            device.wait(PEER_SECONDS * NS_PER_S)
            printed = device.serial.read()
            device.wait((SECONDS - PEER_SECONDS) * NS_PER_S)
            cold_s = process_time() - began_s
            device.wait(WARM_UP_SECONDS * NS_PER_S)
            steady_s, _ = cpu_s(lambda: device.wait(SECONDS * NS_PER_S))
    return cold_s / SECONDS, steady_s / SECONDS, printed


def _agreement(ours: bytes, theirs: bytes) -> str:
    """Their USART and I2C have times of their own, so they may get more or less done."""
    shared = min(len(ours), len(theirs))
    if not shared or ours[:shared] != theirs[:shared]:
        return "DIFFERENT"
    return "same" if shared > 0.95 * max(len(ours), len(theirs)) else f"{len(theirs) / len(ours):.0%} as much"


def compare(project: Path, simavr: Simavr, avr8js: Avr8js) -> tuple[str, ...]:
    prepared = prepare(project)
    flash = read_firmware(prepared.firmware).flash
    # Python's imports belong to the start of the command, which has rows of its own.
    prepared.start().close()
    cold_s, steady_s, printed = _ours(prepared)
    simavr_s, outcome = cpu_s(lambda: simavr.run(flash, PEER_SECONDS * CLOCK_HZ, i2c=DISPLAY_ADDRESS), 1)
    avr8js_s, avr8js_printed = avr8js.run(flash, PEER_SECONDS)
    simavr_s, avr8js_s = simavr_s / PEER_SECONDS, avr8js_s / PEER_SECONDS
    return (
        project.name,
        *(f"{1000 * each:.0f} ms" for each in (simavr_s, avr8js_s)),
        *(
            text
            for each in (steady_s, cold_s)
            for text in (f"{1000 * each:.1f} ms", f"{simavr_s / each:.1f}x")
        ),
        f"simavr {_agreement(printed, outcome.serial)}, avr8js {_agreement(printed, avr8js_printed)}",
    )
