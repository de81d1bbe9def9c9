"""Ends the run when the firmware panics, with the cause. It needs no ELF file.

An exception is caught as the core enters it, and `abort()` is one too. Other panics are known by what they print.
"""

import re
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
from simulator.esp32.peripheral import unsimulated_message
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
_ABORT_TEXT = re.compile(rb"(?:abort\(\)|assert|\*\*\*ERROR|\s*Stack smashing|Undefined behavior)[^\0]*")
"""What ESP-IDF passes to panic_abort(), which then raises an exception."""
_LONGEST_ABORT_TEXT = 300
_PANIC_LINE = re.compile(
    r"Guru Meditation Error: Core +(?P<core>\d)"
    r"|(?:\x1b\[[\d;]*m)?(?:E \(\d+\) task_wdt: Aborting|={20,} PANIC ={20,}|!! A panic occured|panicked at )"
    r"|(?:\[[\d:.,]+\] )?.{0,24}(?:>>> ZEPHYR FATAL ERROR|_assert: Assertion failed)"
)
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_MOST_PANIC_LINES = 3
_PANIC_TEXT_TICKS = TICKS_PER_SECOND // 50
_HANDLER_TICKS = TICKS_PER_SECOND // 10_000


class Panics:
    def __init__(self, soc: Soc, backtraces: Backtraces) -> None:
        self._soc, self._backtraces = soc, backtraces
        self._pending: tuple[list[str], list[int]] | None = None
        """The text and the backtrace of a crash that is yet to be raised."""
        self._is_printing = False
        self._at_watchdog: list[int] = []
        self._emulated: set[int] = set()
        self._deadline = soc.machine.event(lambda now: self._raise_pending(), lasting=True)
        cores: Any = soc.cores
        for core in cores:
            if isinstance(core, Hart):
                core.on_exception.append(self._riscv_exception)
            else:
                core.on_exception.append(self._xtensa_exception)
                core.on_debug.append(self._xtensa_debug)
        soc.console.on_line.append(self._read_line)
        soc.on_watchdog_interrupt.append(self._watchdog_interrupted)

    def forget(self) -> None:
        self._pending, self._is_printing, self._at_watchdog = None, False, []
        self._deadline.schedule(NEVER)

    def check(self) -> None:
        """Raises the crash of a panic that is being printed."""
        for line in self._soc.console.unsent_lines():
            self._read_line(line.strip(), self._soc.machine.now())
        if self._is_printing:
            self._raise_pending()

    def _error(self, kind: type[SimulatorError], text: str, addresses: list[int]) -> SimulatorError:
        error = kind(text)
        error.position = self._backtraces.position(addresses)
        return error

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
            cause = (
                "a task overflowed its stack (Stack canary watchpoint triggered)"
                if is_canary
                else "a watchpoint"
            )
        self._pending = [cause], self._backtraces.addresses(core, core.epc[DEBUG_LEVEL])
        self._raise_pending()

    def _exception(
        self, core: Core, pc: int, name: str, access: str, address: int, argument: int, emulated_bytes: int
    ) -> None:
        """`emulated_bytes` is the instruction's size, if firmware may have a handler that does it in software."""
        if pc in self._emulated and emulated_bytes:
            return
        addresses, machine = self._backtraces.addresses(core, pc), core.machine
        if access not in ("", _CALL) and self._is_unknown_register(address):
            what = f"the peripheral register at {address:#x}"
            raise self._error(NotSimulated, unsimulated_message(what), addresses)
        text = name
        if access:
            where = "through a null pointer, at" if address < _NULL_BYTES and access != _CALL else "address"
            action = access.split()[0] if where != "address" else access
            text = f"{name}: it {action} {where} {address:#x}"
        given = _ABORT_TEXT.match(machine.bus.read_bytes(argument, _LONGEST_ABORT_TEXT))
        if given and (not access or not address):
            text = given[0].decode(errors="replace").strip()
        self._pending = [text], addresses
        if not emulated_bytes:
            self._raise_pending()
        self._deadline.schedule(machine.now() + _HANDLER_TICKS)

        def came_back(_: Core) -> None:
            machine.on_reach(pc + emulated_bytes, None)
            self._emulated.add(pc)
            self.forget()

        machine.on_reach(pc + emulated_bytes, came_back)

    def _is_unknown_register(self, address: int) -> bool:
        spaces = _PERIPHERALS if self._soc.chip.mirror else _PERIPHERALS[:1]
        return not address & 3 and any(address in each for each in spaces)

    # Text

    def _watchdog_interrupted(self, now: int) -> None:
        """The panic that may follow is printed from the handler, and the culprit is what runs now."""
        self._at_watchdog = self._backtraces.of_busy_core(self._soc.cores)

    def _read_line(self, line: str, now: int) -> None:
        if self._is_printing and self._pending:
            lines = self._pending[0]
            if (text := _COLOUR.sub("", line)) and len(lines) < _MOST_PANIC_LINES:
                lines.append(text)
        elif found := _PANIC_LINE.match(line):
            text, is_watchdog = _COLOUR.sub("", line), "wdt" in line and self._at_watchdog
            addresses = self._at_watchdog if is_watchdog else self._backtraces.of_busy_core(self._soc.cores)
            self._pending, self._is_printing = ([text], addresses), True
            if found["core"] or is_watchdog:
                self._raise_pending()
            self._deadline.schedule(now + _PANIC_TEXT_TICKS)
