"""The cache of translations saves work, changes no result, and stays within its bounds."""

import os
import random

import pytest

from simulator.avr.jit.regions import RegionFinder
from simulator.wasm import modules

MAIN = "for (long n = 1;; n++) { say(PIND & 4 ? n * n / 7 : n % 1000); if (n % 8 == 0) _delay_ms(1); }"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("AILY_LEX_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache/wasm"


def _outcome(rig, volts=0):
    rig.run_ms(1).hold("PD2", volts)
    return rig.run_ms(60).state(), rig.serial


def test_a_second_run_finds_no_region_and_another_turn_gets_its_own(make, folder, mocker):
    rig = make.c(MAIN)
    first, explore = _outcome(rig), mocker.spy(RegionFinder, "_explore")
    assert (_outcome(rig.again()), explore.call_count) == (first, 0)
    turned = _outcome(rig.again(), 5)
    assert turned != first
    for file in folder.glob("*.regions"):
        file.unlink()
    assert _outcome(rig.again(), 5) == turned


def test_damaged_and_missing_files_change_nothing(make, folder):
    rig, rng = make.c(MAIN), random.Random(1)
    first = _outcome(rig)
    for number, file in enumerate(sorted(folder.glob("[!.]*"), key=lambda each: each.suffix, reverse=True)):
        content = bytearray(file.read_bytes())
        for _ in range(10):
            content[rng.randrange(len(content))] = rng.choice(b"0123456789")
        file.unlink() if number % 2 else file.write_bytes(content)
    assert _outcome(rig.again()) == first


def test_the_least_recently_used_go_when_the_folder_is_full(folder, monkeypatch):
    monkeypatch.setattr(modules, "MAX_CACHE_BYTES", 100_000)
    monkeypatch.setattr(modules, "PRUNE_PERIOD_S", 0)
    folder.mkdir(parents=True)
    for age in range(20):
        (folder / f"old{age}").write_bytes(bytes(10_000))
        os.utime(folder / f"old{age}", (1000 - age, 1000 - age))
    modules.ModuleCache().get(b"new", lambda: "(module)")
    assert {each.name for each in folder.glob("old*")} == {f"old{age}" for age in range(10)}
    assert modules.ModuleCache().get(b"new", pytest.fail)
