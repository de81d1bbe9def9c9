"""Time, cores, the bus and interrupts, driven by small RV32 programs."""

import pytest

from simulator.cpu32.bus import FAULT
from simulator.cpu32.memory_map import EXECUTE, READ, WORDS_ONLY, WRITE
from simulator.cpu32.routes import NEVER_HOT
from simulator.cpu32.timeline import TICKS_PER_NS, TICKS_PER_SECOND
from simulator.errors import NotSimulated
from simulator.wasm.marking import compiled
from tests.oracles.qemu import FINISHER, HZ, RAM, UART, Virt
from tests.simulator.cpu32 import rv32
from tests.simulator.cpu32.rv32 import A0, A1, A2, A3, EQ, RA, S0, S1, T0, ZERO, Assembler

CYCLE = TICKS_PER_SECOND // HZ
US = 1000 * TICKS_PER_NS
DATA, FLASH, DEVICE = RAM + 0x8000, 0x42000000, 0x60000000
both_ways = pytest.mark.parametrize("hot", [NEVER_HOT, 3], ids=["interpreted", "translated"])


def finish(code):
    code.write_to(FINISHER, ZERO)
    code.label("end")
    code.jal(ZERO, "end")


def counting():
    """Adds 1 to a0 every three cycles."""
    code = Assembler(RAM)
    code.label("again")
    code.addi(A0, A0, 1)
    code.jal(ZERO, "again")
    return bytes(code)


def with_vectors(body, handler):
    code = Assembler(RAM)
    code.li(T0, "vectors")
    code.addi(T0, T0, 1)
    code.csr(rv32.CSR_WRITE, ZERO, rv32.MTVEC, T0)
    body(code)
    code.align(256)
    code.label("vectors")
    for _ in range(32):
        code.jal(ZERO, "handler")
    code.label("handler")
    handler(code)
    return bytes(code)


def returning(number):
    code = Assembler(0)
    code.addi(A1, A1, number)
    code.jalr(ZERO, RA)
    return bytes(code)


def calling(address, times):
    code = Assembler(RAM)
    code.label("start")
    code.li(S0, times)
    code.li(S1, address)
    code.label("again")
    code.jalr(RA, S1)
    code.count_down(S0, "again")
    code.write_to(FINISHER, ZERO)
    code.jal(ZERO, "start")
    return bytes(code)


@both_ways
def test_a_run_ends_before_the_first_instruction_that_begins_at_its_end(hot):
    board = Virt(counting(), hot=hot)
    for cycles, count in ((3000, 1000), (3001, 1001), (3003, 1001), (3004, 1002)):
        assert board.machine.run_until(cycles * CYCLE) == cycles * CYCLE
        assert board.core.x[A0] == count


@both_ways
def test_events_fire_in_order_between_instructions_and_may_stop_the_run(hot):
    board, seen = Virt(counting(), hot=hot), []
    machine = board.machine
    for at in (900 * CYCLE, 300 * CYCLE + 1, 300 * CYCLE):
        machine.event(lambda now: seen.append((now, board.core.x[A0]))).schedule(at)
    machine.event(machine.stop).schedule(600 * CYCLE)
    assert machine.run_until(US * 100) == 600 * CYCLE
    assert seen == [(300 * CYCLE, 100), (300 * CYCLE + 1, 101)]
    machine.run_until(900 * CYCLE)
    assert seen[2:] == [(900 * CYCLE, 300)]


@both_ways
def test_the_clock_can_change_and_the_cycle_counter_follows(hot):
    code = Assembler(RAM)
    code.label("again")
    code.csr(rv32.CSR_SET, A0, rv32.MCYCLE, ZERO)
    code.jal(ZERO, "again")
    board = Virt(bytes(code), hot=hot)
    board.machine.event(lambda now: board.machine.set_clock(40_000_000, now)).schedule(30 * US)
    board.machine.run_until(60 * US)
    assert board.machine.cycles_at(60 * US) == 30 * 160 + 30 * 40
    assert board.core.x[A0] == 6000 - 3


class Counter:
    def __init__(self, machine):
        block = machine.bus.block("counter", DEVICE, 0x40)
        block.alias(DEVICE + 0x10400)
        self.total = block.register(0, 5, write=self.add)
        block.register(4, read=lambda now: now // CYCLE)
        block.register(8, 0x11223344)
        block.registers(0x10, 4, read=self.square)

    @compiled
    def add(self, value: int, now: int) -> None:
        self.total.value += value

    @compiled
    def square(self, index: int, now: int) -> int:
        return index * index


def test_registers_keep_their_values_or_call_their_hooks_at_either_address():
    code = Assembler(RAM)
    code.li(S0, DEVICE)
    code.li(S1, DEVICE + 0x10400)
    code.load(A0, S0, 4)
    code.load(A1, S1, 4)
    code.store(A1, S0, 0)
    code.store(A1, S1, 9, 0)
    code.load(A2, S0, 8)
    code.load(A3, S1, 0x1C)
    finish(code)
    board = Virt(bytes(code), register_cycles=6)
    counter = Counter(board.machine)
    board.machine.run_until(US)
    assert list(board.core.x.view[A0 : A3 + 1]) == [4, 11, 0x11220B44, 9]
    assert counter.total.value == 16
    board.machine.reset()
    assert (counter.total.value, board.core.pc.value) == (5, RAM)


def test_a_block_that_is_not_simulated_is_named():
    code = Assembler(RAM)
    code.write_to(DEVICE + 0x20, ZERO)
    board = Virt(bytes(code))
    board.machine.bus.refuse("The TWAI controller is not simulated.", DEVICE)
    with pytest.raises(NotSimulated, match="TWAI"):
        board.machine.run_until(US)
    assert board.core.pc.value == RAM + 8


@both_ways
@pytest.mark.parametrize(
    ("access", "act", "cause"),
    [
        (0, lambda code: code.load(A1, S0), 5),
        (READ, lambda code: code.store(A1, S0), 7),
        (READ | WRITE | WORDS_ONLY, lambda code: code.load(A1, S0, 0, 0), 5),
        (READ | WRITE | WORDS_ONLY, lambda code: code.store(A1, S0, 0, 1), 7),
        (READ | WRITE, lambda code: code.jalr(RA, S0), 1),
    ],
)
def test_an_access_that_a_page_forbids_is_an_exception(access, act, cause, hot):
    def body(code):
        code.li(S0, FLASH)
        code.label("again")
        act(code)
        code.jal(ZERO, "again")

    board = Virt(with_vectors(body, finish), hot=hot)
    bus = board.machine.bus
    flash = bus.storage(0x1000)
    flash.write(0, returning(1))
    bus.map(FLASH, flash, READ | WRITE | EXECUTE)
    board.machine.run_until(10 * US)
    assert not board.finished_at
    bus.map(FLASH, flash, access) if access else bus.unmap(FLASH, 0x1000)
    board.machine.run_until(20 * US)
    assert board.finished_at
    assert (board.core.mcause.value, board.core.mtval.value & ~4) == (cause, FLASH)


@both_ways
def test_an_unaligned_access_follows_the_map_across_pages(hot):
    code = Assembler(RAM)
    code.li(S0, FLASH + 0xFFE)
    code.label("again")
    code.load(A0, S0)
    code.store(A0, S0, 1)
    code.jal(ZERO, "again")
    board = Virt(bytes(code), hot=hot)
    bus = board.machine.bus
    flash = bus.storage(0x3000, 0xEE)
    bus.map(FLASH, flash, READ | WRITE, 0x2000, 0x1000)
    bus.map(FLASH + 0x1000, flash, READ | WRITE, 0, 0x1000)
    bus.write_bytes(FLASH + 0xFFE, b"abcd")
    board.machine.run_until(10 * US)
    assert (flash.read(0x2FFE, 2), flash.read(0, 4), flash.read(0x1000, 1)) == (b"aa", b"aaa\xee", b"\xee")
    assert bus.read(FLASH - 2, 4, 0) == FAULT


@both_ways
@pytest.mark.parametrize("change", ["write", "remap", "dma"])
def test_changed_code_runs_as_it_now_is(change, hot):
    board = Virt(calling(FLASH, 100), hot=hot)
    bus = board.machine.bus
    flash = bus.storage(0x2000)
    flash.write(0, returning(1))
    flash.write(0x1000, returning(7))
    bus.map(FLASH, flash, EXECUTE, size=0x1000)
    bus.map(DEVICE, flash, READ | WRITE)
    board.machine.run_until(US * 100)
    if change == "write":
        flash.write(0, returning(7))
    elif change == "remap":
        bus.map(FLASH, flash, EXECUTE, 0x1000)
    else:
        bus.write(DEVICE + 2, returning(7)[2], 1, 0)
    board.machine.run_until(US * 200)
    assert board.core.x[A1] == 800


@both_ways
def test_a_program_can_rewrite_its_own_loop_through_an_alias(hot):
    code = Assembler(RAM)
    code.li(S0, 200)
    code.li(S1, "patched")
    code.li(T0, DEVICE - RAM)
    code.op(rv32.ADD, S1, S1, T0)
    code.label("again")
    code.op_imm(rv32.AND, T0, S0, 0xE0)
    code.store(T0, S1, 2, 1)
    code.label("patched")
    code.addi(A1, ZERO, 0)
    code.op(rv32.ADD, A0, A0, A1)
    code.count_down(S0, "again")
    finish(code)
    board = Virt(bytes(code), hot=hot)
    board.machine.bus.map(DEVICE, board.ram, READ | WRITE)
    board.machine.run_until(US * 100)
    assert board.core.x[A0] == sum((count & 0xE0) >> 4 for count in range(1, 201))


@both_ways
def test_a_hook_runs_each_time_its_address_is_reached_even_in_hot_code(hot):
    board, seen = Virt(counting(), hot=hot), []
    board.machine.run_until(300 * CYCLE)
    board.machine.on_reach(RAM + 4, lambda core: seen.append(core.x[A0]))
    for cycles in range(301, 601):
        board.machine.run_until(cycles * CYCLE)
    board.machine.on_reach(RAM + 4, None)
    board.machine.run_until(900 * CYCLE)
    assert seen == list(range(101, 201))


def test_code_that_runs_only_a_few_times_is_not_translated():
    code = Assembler(RAM)
    for _ in range(30_000):
        code.addi(A0, A0, 1)
    finish(code)
    board = Virt(bytes(code))
    board.machine.run_until(US * 1000)
    assert (board.core.x[A0], board.machine.runtime.translations.instructions) == (30_000, 0)


def interrupted(wait, hot):
    """The handler sends each cause and the cycle count, and drops the line."""

    def body(code):
        code.csr(rv32.CSR_SET | rv32.CSR_IMMEDIATE, ZERO, rv32.MSTATUS, 8)
        code.label("again")
        wait(code)
        code.jal(ZERO, "again")

    def handler(code):
        code.csr(rv32.CSR_SET, A2, rv32.MCAUSE, ZERO)
        code.write_to(DEVICE, A2)
        code.word(rv32.MRET)

    board, taken = Virt(with_vectors(body, handler), hot=hot), []
    core = board.core

    def acknowledge(cause, now):
        taken.append((cause & 31, now))
        core.set_line(cause & 31, 0)
        core.clear_edges(1 << (cause & 31))

    board.machine.bus.block("acknowledge", DEVICE, 4).register(0, write=acknowledge)
    core.enabled.value = -1
    for line in range(32):
        core.priorities[line] = 1 + line % 4
    return board, taken


def test_interrupts_come_by_priority_and_not_below_the_threshold():
    board, taken = interrupted(lambda code: code.word(rv32.WFI), NEVER_HOT)
    core = board.core
    core.threshold.value, core.edge_triggered.value = 2, 1 << 9
    board.machine.run_until(US)
    for line in (4, 5, 6, 7, 3, 9):
        core.set_line(line, 1)
    core.set_line(9, 0)
    board.machine.run_until(TICKS_PER_SECOND * 3600)
    assert [line for line, _ in taken] == [3, 7, 6, 5, 9]
    assert core.pending() == 1 << 4


def critical_sections(code):
    code.csr(rv32.CSR_CLEAR | rv32.CSR_IMMEDIATE, A0, rv32.MSTATUS, 8)
    for _ in range(9):
        code.addi(A1, A1, 1)
    code.csr(rv32.CSR_WRITE, ZERO, rv32.MSTATUS, A0)


def polling(code):
    """With a lock that is taken and given back in each pass."""
    code.li(S0, DATA)
    code.store(S0, S0, 4)
    code.load(A0, S0)
    code.store(ZERO, S0, 4)


def counting_in_memory(code):
    code.li(S0, DATA)
    code.load(A0, S0)
    code.addi(A0, A0, 1)
    code.store(A0, S0)
    code.addi(A0, ZERO, 0)


@pytest.mark.parametrize(
    ("wait", "is_skipped"), [(critical_sections, False), (polling, True), (counting_in_memory, False)]
)
def test_interrupts_come_at_the_same_cycles_whether_code_is_translated_skipped_or_cut(wait, is_skipped):
    def run(hot, step):
        board, taken = interrupted(wait, hot)

        def tick(now):
            board.core.set_line(5, 1)
            timer.schedule(now + 97 * US + 13)

        timer = board.machine.event(tick)
        timer.schedule(US)
        for at in range(step, 3000 * US + 1, step):
            board.machine.run_until(at)
        skipped = board.machine.runtime.polling.skipped_ticks.value
        return skipped, (taken, list(board.core.state.view), board.ram.read(DATA - RAM, 8))

    # Runs as short as these are never skipped.
    skipped, expected = run(NEVER_HOT, 3 * US)
    assert (skipped, len(expected[0])) == (0, 31)
    for hot, step in ((NEVER_HOT, 3000 * US), (3, 3000 * US), (3, 3 * US), (3, 100 * US)):
        skipped, result = run(hot, step)
        assert result == expected
        assert (skipped > 1000 * US) == (is_skipped and step > 3 * US)


@pytest.mark.parametrize("steady", [True, False])
def test_polling_a_register_is_skipped_only_if_it_is_steady(steady):
    code = Assembler(RAM)
    code.li(S0, DEVICE)
    code.label("again")
    code.load(A0, S0)
    code.branch(EQ, A0, ZERO, "again")
    finish(code)
    board, reads = Virt(bytes(code)), []

    def read(now):
        reads.append(now)
        board.machine.changes_at(500 * US)
        return now >= 500 * US

    board.machine.bus.block("status", DEVICE, 4).register(0, read=read, steady=steady)
    board.machine.run_until(TICKS_PER_SECOND)
    assert reads[-1] == 80_000 * CYCLE
    assert (len(reads) < 20) == steady


def two_cores(hot):
    """Each sends its own count. Their updates of the shared word race."""
    code = Assembler(RAM)
    code.li(S0, DATA)
    code.label("again")
    code.load(A1, S0)
    code.addi(A1, A1, 1)
    code.store(A1, S0)
    code.addi(A0, A0, 1)
    code.csr(rv32.CSR_SET, A2, rv32.MCYCLE, ZERO)
    code.op_imm(rv32.AND, T0, A0, 63)
    code.branch(rv32.NE, T0, ZERO, "again")
    code.write_to(UART, A1)
    code.jal(ZERO, "again")
    return Virt(bytes(code), cores=2, hot=hot)


def test_two_cores_each_get_the_whole_clock_and_race_the_same_way_however_the_run_is_cut():
    def run(hot, step):
        board = two_cores(hot)
        board.machine.event(lambda now: board.machine.short_turns(now + 7 * US + 5)).schedule(101 * US)
        for at in [*range(step, 400 * US, step), 400 * US]:
            board.machine.run_until(at)
        return (
            bytes(board.sent),
            [list(core.state.view) for core in board.cores],
            [c.x[A0] for c in board.cores],
        )

    expected = run(NEVER_HOT, 400 * US)
    assert expected[2] == pytest.approx([400 * 160 / 8] * 2, rel=0.02)
    for hot, step in ((3, 400 * US), (3, 7777), (NEVER_HOT, 33_333)):
        assert run(hot, step) == expected


def test_a_stalled_core_runs_nothing_and_the_other_keeps_true_time():
    board = Virt(counting(), cores=2)
    board.cores[0].set_stalled(1)
    board.machine.run_until(30 * CYCLE)
    assert [core.x[A0] for core in board.cores] == [0, 10]


def test_hot_register_accesses_keep_their_times_and_may_fault_or_stop_the_run():
    def body(code):
        code.li(S0, DEVICE)
        code.label("again")
        code.addi(A1, A1, 3)
        code.load(A0, S0, 0, 0)
        code.op(rv32.ADD, A1, A1, A0)
        code.store(A1, S0, 4)
        code.addi(A3, A3, 1)
        code.jal(ZERO, "again")

    def run(hot):
        board, seen = Virt(with_vectors(body, finish), hot=hot, register_cycles=4), []
        machine = board.machine

        def write(value, now):
            seen.append((value, now))
            if len(seen) % 50 == 0:
                machine.stop(now)
            if len(seen) == 220:
                machine.bus.unmap(DEVICE, 0x1000)

        block = machine.bus.block("device", DEVICE, 8)
        block.register(0, read=lambda now: now // CYCLE)
        block.register(4, write=write)
        stops = [(machine.run_until(100 * US), list(board.core.state.view)) for _ in range(5)]
        assert (len(seen), board.core.mcause.value) == (220, 5)
        return seen, stops

    assert run(3) == run(NEVER_HOT)
