"""Ends the run when the firmware panics, with the cause. It needs no ELF file.

An exception is caught as the core enters it, and `abort()` is one. Other panics are known by their text.
"""

from typing import Any

from simulator.cpu32.core import Core
from simulator.cpu32.memory_map import EXECUTE
from simulator.cpu32.riscv import state as riscv
from simulator.cpu32.riscv.traps import Hart
from simulator.cpu32.timeline import NEVER, TICKS_PER_SECOND
from simulator.cpu32.xtensa import state as xtensa
from simulator.cpu32.xtensa.config import DEBUG_LEVEL, DOUBLE_VECTOR
from simulator.errors import FirmwareCrash, NotSimulated, SimulatorError
from simulator.esp32.backtraces import Backtraces
from simulator.esp32.panic_text import ABORT_TEXT, is_reason_for_abort, panic_in, without_colour
from simulator.esp32.peripheral import unsimulated_message
from simulator.esp32.peripherals.timer_group import TimerGroup
from simulator.esp32.soc import Soc

_READ, _WRITE, _CALL = "read from", "wrote to", "jumped to"
_RISCV_CAUSES = {
    riscv.FETCH_FAULT: ("Instruction access fault", _CALL),
    riscv.ILLEGAL_INSTRUCTION: ("Illegal instruction", ""),
    riscv.BREAKPOINT: ("Breakpoint", ""),
    riscv.LOAD_FAULT: ("Load access fault", _READ),
    riscv.STORE_FAULT: ("Store access fault", _WRITE),
}
_XTENSA_ACCESSES = {
    xtensa.FETCH_ERROR: _CALL,
    xtensa.FETCH_PROHIBITED: _CALL,
    xtensa.LOAD_PROHIBITED: _READ,
    xtensa.STORE_PROHIBITED: _WRITE,
    xtensa.LOAD_STORE_ERROR: "made an access that is not allowed at",
    xtensa.UNALIGNED: "made an unaligned access at",
    xtensa.ADDRESS_ERROR: "used",
}
_A0 = 10
_ATOMIC_OPCODE = 0x2F
_NULL_BYTES = 0x1000
_PERIPHERALS = (range(0x60000000, 0x600FE000), range(0x3FF40000, 0x3FF80000))
_LONGEST_ABORT_TEXT = 300
_MOST_PANIC_LINES = 3
_PANIC_TEXT_TICKS = TICKS_PER_SECOND // 50
_REASON_TICKS = TICKS_PER_SECOND // 10
_HANG_TICKS = TICKS_PER_SECOND // 10
_HANDLER_TICKS = TICKS_PER_SECOND // 10_000


def _is_masked(core: Core) -> bool:
    """Whether it takes no interrupt of the lowest priority."""
    if isinstance(core, Hart):
        return core.threshold.value > 1 or not core.mstatus.value & riscv.MIE
    return bool(core.cell(xtensa.PS).value & (xtensa.INTLEVEL | xtensa.EXCM))


class Panics:
    def __init__(self, soc: Soc, backtraces: Backtraces) -> None:
        self._soc, self._backtraces = soc, backtraces
        self._pending: tuple[list[str], list[int]] | None = None
        """The text and the backtrace of a crash that is yet to be raised."""
        self._is_printing = False
        self._at_watchdog: dict[int | None, list[int]] = {}
        """By core, and for the busy one."""
        self._reason = "", 0
        self._emulated: set[int] = set()
        self._deadline = soc.machine.event(lambda now: self._raise_pending(), lasting=True)
        cores: Any = soc.cores
        for core in cores:
            if isinstance(core, Hart):
                core.on_exception.append(self._riscv_exception)
            else:
                core.on_exception.append(self._xtensa_exception)
                core.on_debug.append(self._xtensa_debug)
        soc.machine.on_shut_access = self._used_cache_while_off
        soc.console.on_line.append(self._read_line)
        soc.on_watchdog_interrupt.append(self._watchdog_interrupted)

    def forget(self) -> None:
        self._pending, self._is_printing, self._at_watchdog = None, False, {}
        self._deadline.schedule(NEVER)

    def check(self) -> None:
        """Raises the crash of a panic that is being printed."""
        for line in self._soc.console.unsent_lines():
            self._read_line(line.strip(), self._soc.machine.now())
        if self._is_printing:
            self._raise_pending()

    def check_for_hang(self) -> None:
        """For a run that ends before ESP-IDF's interrupt watchdog does. Each tick of FreeRTOS feeds that."""
        soc = self._soc
        ticks = soc.peripheral("TIMG1", TimerGroup).watchdog.unfed_ticks(soc.machine.now())
        masked = [core for core in soc.cores if not core.is_stalled.value and _is_masked(core)]
        if ticks >= _HANG_TICKS and masked:
            text = (
                "The firmware hangs in an interrupt handler or a critical section, for "
                f"{ticks * 1000 // TICKS_PER_SECOND} ms so far. The interrupt watchdog would reset the chip."
            )
            raise self._error(FirmwareCrash, text, self._backtraces.of_busy_core(masked))

    def _error(self, kind: type[SimulatorError], text: str, addresses: list[int]) -> SimulatorError:
        return kind(text).placed(self._backtraces.position(addresses))

    def _raise_pending(self) -> None:
        if self._pending:
            lines, addresses = self._pending
            raise self._error(
                FirmwareCrash, f"The firmware panicked: {' '.join(lines).rstrip('.')}.", addresses
            )

    # Exceptions

    def _riscv_exception(self, core: Hart) -> None:
        if core.mcause.value in _RISCV_CAUSES:
            name, access = _RISCV_CAUSES[core.mcause.value]
            pc = core.mepc.value
            first_byte = core.machine.bus.read_bytes(pc, 1, EXECUTE)
            is_atomic = not access and bool(first_byte) and first_byte[0] & 0x7F == _ATOMIC_OPCODE
            self._exception(core, pc, name, access, core.mtval.value, core.x[_A0], 4 * is_atomic)

    def _xtensa_exception(self, core: Any) -> None:
        cause = core.exccause.value
        is_double = core.pc.value - core.vecbase.value == DOUBLE_VECTOR
        if cause != xtensa.SYSCALL or is_double:
            name = (
                xtensa.CAUSE_NAMES.get(cause, f"exception {cause}") + " in an exception handler" * is_double
            )
            pc = core.depc.value if is_double else core.epc[1]
            may_be_emulated = cause in (xtensa.LOAD_STORE_ERROR, xtensa.UNALIGNED) and not is_double
            access = _XTENSA_ACCESSES.get(cause, "")
            self._exception(core, pc, name, access, core.excvaddr.value, core.a(2), 3 * may_be_emulated)

    def _xtensa_debug(self, core: Any) -> None:
        cause = "it ran a BREAK instruction"
        if core.debugcause.value & xtensa.DBREAK:
            is_canary = core.debugcause.value >> xtensa.DBNUM_BIT & 1
            cause = "a task overflowed its stack" if is_canary else "it wrote to a watchpoint"
        self._pending = [cause], self._backtraces.addresses(core, core.epc[DEBUG_LEVEL])
        self._raise_pending()

    def _exception(
        self, core: Core, pc: int, name: str, access: str, address: int, argument: int, emulated_bytes: int
    ) -> None:
        """`emulated_bytes` is the instruction's size, if firmware may have a handler that emulates it."""
        if pc in self._emulated and emulated_bytes:
            return
        addresses, machine = self._backtraces.addresses(core, pc), core.machine
        if access not in ("", _CALL) and self._is_unknown_register(address):
            what = f"the peripheral register at {address:#x}"
            raise self._error(NotSimulated, unsimulated_message(what), addresses)
        text = name
        if access:
            text += f": it {access} address {address:#x}" + ", through a null pointer" * (
                address < _NULL_BYTES
            )
        given = ABORT_TEXT.match(machine.bus.read_bytes(argument, _LONGEST_ABORT_TEXT))
        if given and (not access or not address):
            self.check()
            text = given[0].decode(errors="replace").strip()
            if self._reason[0] and machine.now() - self._reason[1] < _REASON_TICKS:
                text = f"{self._reason[0]}, and {text}"
        is_repeated, self._pending = bool(self._pending), self._pending or ([text], addresses)
        if is_repeated or not emulated_bytes:
            self._raise_pending()
        self._deadline.schedule(machine.now() + _HANDLER_TICKS)

        def came_back(_: Core) -> None:
            machine.on_reach(pc + emulated_bytes, None)
            self._emulated.add(pc)
            self.forget()

        machine.on_reach(pc + emulated_bytes, came_back)

    def _used_cache_while_off(self, core: Core, address: int) -> None:
        access = "ran code" if address == core.pc.value else "used data"
        text = (
            f"Cache disabled but cached memory region accessed: it {access} at {address:#x}, in flash or "
            "PSRAM, while the cache was off, as it is during a flash operation. Give an interrupt handler "
            "and all that it calls IRAM_ATTR, and its constants DRAM_ATTR"
        )
        self._pending = self._pending or ([text], self._backtraces.addresses(core))
        self._raise_pending()

    def _is_unknown_register(self, address: int) -> bool:
        spaces = _PERIPHERALS if self._soc.chip.mirror else _PERIPHERALS[:1]
        return not address & 3 and any(address in each for each in spaces)

    # Text

    def _watchdog_interrupted(self, now: int) -> None:
        """The panic that may follow is printed from the handler, and the culprit is what runs now."""
        cores = self._soc.cores
        self._at_watchdog = {core.number: self._backtraces.addresses(core) for core in cores}
        self._at_watchdog[None] = self._backtraces.of_busy_core(cores)

    def _read_line(self, line: str, now: int) -> None:
        line = without_colour(line)
        if self._is_printing and self._pending:
            if line and len(self._pending[0]) < _MOST_PANIC_LINES:
                self._pending[0].append(line)
        elif panic := panic_in(line):
            addresses = self._at_watchdog.get(panic.core) if panic.is_watchdog else None
            self._pending = [panic.cause], addresses or self._backtraces.of_busy_core(self._soc.cores)
            self._is_printing = True
            if panic.is_whole:
                self._raise_pending()
            self._deadline.schedule(now + _PANIC_TEXT_TICKS)
        elif is_reason_for_abort(line):
            self._reason = line, now
