"""What QEMU's cores lack or do otherwise, checked against the ISA and the chips' configurations."""

import pytest

from simulator.cpu32.machine import Machine
from simulator.cpu32.xtensa import state
from simulator.cpu32.xtensa.backtrace import backtrace
from simulator.cpu32.xtensa.config import ESP32, ESP32_S3
from simulator.cpu32.xtensa.core import Xtensa
from simulator.errors import NotSimulated
from tests.simulator.cpu32.xtensa.programs import (
    DATA,
    EDGES,
    ORIGIN,
    PS_EXCM,
    PS_UM,
    PS_WOE,
    log,
    log_special,
)
from tests.simulator.cpu32.xtensa.rig import CYCLE, HZ, Rig

RUNNING = PS_WOE | PS_UM
WAIT = "wait: waiti 0; j wait"


def test_high_products():
    pairs = [(a, b) for a in EDGES for b in EDGES]
    body = "".join(
        f"li a4,{a}; li a5,{b}; muluh a6,a4,a5; mulsh a7,a4,a5; {log('a6', 'a7')}" for a, b in pairs
    )
    signed = {each: each - (each >> 31 << 32) for each in EDGES}
    expected = [half for a, b in pairs for half in (a * b >> 32, signed[a] * signed[b] >> 32 & 0xFFFF_FFFF)]
    assert Rig(body).run() == expected


def test_plain_accesses_may_be_unaligned_but_atomic_ones_may_not():
    rig = Rig(f"""li a4,{DATA + 3}; li a5,0x11223344; s32i a5,a4,0; addi a6,a4,1; l32i a7,a6,0; {log("a7")}
        bad: s32c1i a5,a4,0""")
    assert rig.run() == [0x112233, state.UNALIGNED, rig.labels["bad"], RUNNING | PS_EXCM]
    assert rig.core.excvaddr.value == DATA + 3


@pytest.mark.parametrize(
    ("access", "address", "cause"),
    [
        ("l32i a5,a4,0", 8, "LoadProhibited"),
        ("s8i a5,a4,0", 8, "StoreProhibited"),
        ("jx a4", 8, "InstrFetchProhibited"),
        ("l32i a5,a4,0", 0x2000_0000, "LoadStorePIFAddrError"),
        ("jx a4", 0x2000_0000, "InstructionFetchError"),
    ],
)
def test_a_memory_fault_has_the_cause_that_the_region_gives(access, address, cause):
    rig = Rig(f"movi a4,0; movi a5,15; wdtlb a5,a4; witlb a5,a4; li a4,{address}; {access}")
    seen = []
    rig.core.on_exception.append(lambda core: seen.append((core.exccause.value, core.excvaddr.value)))
    rig.run(200)
    assert (state.CAUSE_NAMES[seen[0][0]], seen[0][1]) == (cause, address)


def test_a_store_to_read_only_memory_is_an_error():
    assert Rig(f"li a4,{ORIGIN}; s32i a4,a4,0").run()[0] == state.LOAD_STORE_ERROR


@pytest.mark.parametrize(("line", "level"), [(19, 2), (23, 3), (24, 4), (31, 5)])
def test_a_level_interrupt_waits_for_its_level_and_follows_its_line(line, level):
    rig = Rig(f"li a4,{1 << line}; wsr a4,intenable; waiti {level}")
    rig.run(100)
    rig.core.set_line(line, 1)
    assert rig.run(100) == []
    rig.core.ps.value -= 1
    assert rig.run(20)[:3] == [RUNNING | PS_EXCM | level, rig.labels["done"], RUNNING | level - 1]
    assert rig.core.interrupt.value == 1 << line
    rig.core.set_line(line, 0)
    assert rig.core.interrupt.value == 0


def test_an_edge_is_kept_until_it_is_cleared_and_is_taken_once():
    rig = Rig(f"li a4,1<<22; wsr a4,intenable; {WAIT}")
    rig.core.set_line(22, 1)
    rig.core.set_line(22, 0)
    assert rig.run()[3:] == [1 << 22]
    rig.core.set_line(22, 1)
    assert len(rig.run()) == len(rig.run()) == 8


def test_the_highest_level_comes_first():
    rig = Rig(f"movi a4,-1; wsr a4,intenable; {WAIT}")
    for line in (10, 28, 22):
        rig.core.set_line(line, 1)
    assert rig.run()[0] == RUNNING | PS_EXCM | 4


def test_the_nmi_cannot_be_masked():
    rig = Rig("waiti 15")
    rig.run(100)
    rig.core.set_line(14, 1)
    assert rig.run() == [RUNNING | PS_EXCM | 7, rig.labels["done"], RUNNING | 15, 0]


def test_a_line_cannot_drive_a_timer_or_software_interrupt():
    rig = Rig(f"movi a4,-1; wsr a4,intenable; {WAIT}")
    for line in (6, 7, 11, 15, 16, 29):
        rig.core.set_line(line, 1)
    assert rig.run() == []


@pytest.mark.parametrize(("timer", "line"), [(0, 6), (1, 15), (2, 16)])
def test_ccompare_matches_at_its_cycle_across_a_wrap_and_a_change_of_clock(timer, line):
    rig = Rig(f"li a4,-500; wsr a4,ccount; movi a4,1500; wsr a4,ccompare{timer}")
    rig.run(1000)
    machine = rig.machine
    left = 1500 - (1000 + rig.core.cell(state.CCOUNT_OFFSET).value) & 0xFFFF_FFFF
    assert 1000 < left < 1100
    machine.set_clock(HZ // 2, 1000 * CYCLE)
    rig.run(2 * left - 1)
    assert not rig.core.interrupt.value & 1 << line
    rig.run(1)
    assert rig.core.interrupt.value & 1 << line


def test_a_timer_interrupts_a_hardware_loop_and_writing_ccompare_clears_it():
    rig = Rig(f"""movi a4,1<<6; wsr a4,intenable; li a4,50000; wsr a4,ccompare0
        li a4,100000; movi a5,0; loop a4,end; addi a5,a5,1; end: {log("a5")} {log_special("interrupt")}""")
    cause, _, _, *rest = rig.run()
    assert (cause, rest) == (state.LEVEL_1_INTERRUPT, [1 << 6, 100_000, 0])


def test_a_watchpoint_stops_a_store_into_its_range_and_no_other():
    rig = Rig(f"""li a4,{DATA + 32}; wsr a4,dbreaka0; li a5,0x80000020; wsr a5,dbreakc0
        s32i a5,a4,32; s32e a5,a4,-4; l32i a6,a4,0; hit: s8i a5,a4,31""")
    seen = []
    rig.core.on_debug.append(lambda core: seen.append((core.epc[6], core.debugcause.value)))
    rig.run(60)
    assert seen[0] == (rig.labels["hit"], state.DBREAK)
    assert rig.machine.bus.read_bytes(DATA + 63, 2) == b"\0\x20"


def test_the_esp32_keeps_its_accelerator_registers_and_has_no_salt():
    body = f"movi a4,77; wur a4,f64r_hi; rur a5,f64r_hi; {log('a5')} salt a4,a4,a4"
    assert Rig(body, ESP32).run()[:2] == [77, state.ILLEGAL]


def test_the_s3_saves_and_restores_vector_state_once_its_coprocessor_is_enabled():
    rig = Rig(f"""li a4,{DATA + 64}; movi a5,-1; s32i a5,a4,12; off: ld.qr q5,a4,0
        movi a6,8; wsr a6,cpenable; ld.qr q5,a4,0; mv.qr q2,q5; st.qr q2,a4,-32
        s32e a6,a4,-4; l32e a6,a4,-20; wur a5,accx_1; rur a7,accx_1; {log("a6", "a7")}""")
    assert rig.run() == [35, rig.labels["off"], RUNNING | PS_EXCM, 0xFFFF_FFFF, 0xFF]


def test_dedicated_gpio_reaches_the_chip():
    rig = Rig(f"""ee.set_bit_gpio_out 0x81; ee.clr_bit_gpio_out 1; movi a4,0x0F; movi a5,0x3C
        ee.wr_mask_gpio_out a4,a5; rur a6,gpio_out; ee.get_gpio_in a7; {log("a6", "a7")}""")
    driven, wrap = [], rig.machine.host.wrap
    rig.core.write_gpio = wrap(lambda levels, now: driven.append(levels))
    rig.core.read_gpio = wrap(lambda now: 0x5A)
    assert rig.run() == [0x8C, 0x5A]
    assert driven == [0x81, 0x80, 0x8C]


@pytest.mark.parametrize(
    ("config", "body", "named"),
    [
        (ESP32_S3, ".word 0x830004", "vector instructions"),
        (ESP32_S3, ".word 0x250804", "vector instructions"),
        (ESP32_S3, ".word 0xE000000E", "vector instructions"),
        (ESP32_S3, "ee.set_bit_gpio_out 1", "dedicated GPIO"),
        (ESP32_S3, "movi a4,1; wsr a4,ibreakenable", "breakpoints"),
        (ESP32, ".word 0x8E0000", "double-precision"),
    ],
)
def test_what_is_not_simulated_is_named(config, body, named):
    with pytest.raises(NotSimulated, match=named):
        Rig(body, config).run()


def test_each_core_has_its_own_id_after_a_reset():
    machine = Machine("two", HZ)
    cores = [Xtensa(machine, ESP32) for _ in range(2)]
    machine.reset()
    assert [core.cell(state.PRID).value for core in cores] == [0xCDCD, 0xABAB]


def test_a_backtrace_goes_through_live_and_spilled_frames():
    rig = Rig("""movi a10,20; first: call8 down
        .align; down: entry a1,64; beqz a2,bottom; addi a14,a2,-1; again: call12 down
        bottom: last: call4 leaf
        .align; leaf: entry a1,32; waiti 0""")
    labels, traces = rig.labels, []
    rig.machine.on_reach(labels["leaf"], lambda core: traces.append(core.backtrace()))
    rig.run()
    callers = [labels["last"], *20 * [labels["again"]], labels["first"]]
    assert [trace[1:] for trace in (traces[0], rig.core.backtrace())] == [callers, callers]


def test_a_backtrace_ends_where_the_stack_is_unreadable_or_circular():
    assert backtrace(0x400D_0000, [0x800D_0103, 0], lambda address: None) == [0x400D_0000, 0x400D_0100]
    assert len(backtrace(0x400D_0000, [0x800D_0103, 0], lambda address: 0x800D_0103)) == 100
