"""The probe's Pins on a MicroPython board, which needs no firmware of ours."""

import re
from contextlib import suppress
from typing import TYPE_CHECKING, Any, get_args

from device_tools.errors import PortError
from device_tools.probe import limits
from device_tools.probe.pins import Pull
from device_tools.repl.raw import ANSWERING_S, ENTERING_S, SEEKING_S, BoardError, NoRepl, RawRepl
from device_tools.repl.restart import may_run_micropython
from device_tools.support.durations import NS_PER_S
from simulator.boards.catalog import KNOWN_BOARDS, Board
from simulator.circuit.waveform import Pulses
from simulator.errors import InputError
from simulator.support.job import Job

if TYPE_CHECKING:
    from device_tools.serial.port import SerialPort

_FULL_SCALE = 65_535
_I2C_PROBLEMS = {"ENODEV": "absent", "EIO": "refused", "ETIMEDOUT": "bus"}

# `measure` polls for one period, and times a short one again with the more exact time_pulse_us.
_ON_BOARD = """\
class _aily_pins:
 def __init__(s):
  import machine,time
  s.m,s.t,s.used=machine,time,{}
 def pin(s,n,*a,**k):
  w=s.used.get(n)
  if w:w.deinit()
  p=s.m.Pin(n,*a,**k)
  s.used[n]=None
  return p
 def input(s,n,u=0):
  P=s.m.Pin
  return s.pin(n,P.IN,(None,P.PULL_UP,P.PULL_DOWN)[u])
 def read(s,n,u):
  p=s.input(n,u)
  s.t.sleep_us(50)
  return p()
 def sense(s,n):
  v=s.read(n,1),s.read(n,2)
  s.input(n)
  return v[0]if v[0]==v[1]else None
 def write(s,n,v):s.pin(n,s.m.Pin.OUT,value=v)
 def analog(s,n):
  a=s.m.ADC(s.input(n))
  if hasattr(a,'atten'):a.atten(a.ATTN_11DB)
  return a.read_u16()
 def pwm(s,n,d):s.used[n]=s.m.PWM(s.pin(n),freq=1000,duty_u16=d)
 def pulse(s,n,v,us):
  p=s.pin(n,s.m.Pin.OUT,value=1-v)
  p(v)
  s.t.sleep_us(us)
  p(1-v)
 def measure(s,n,us):
  p=s.input(n);c=s.t.ticks_us;d=s.t.ticks_diff;b=c();v=p();e=[]
  while len(e)<3:
   if p()!=v:
    e.append(c());v=1-v
   elif d(c(),b)>us:return None
  w=[d(e[2],e[1]),d(e[1],e[0])]
  if not v:w.reverse()
  if sum(w)<20000:
   w=[max([s.m.time_pulse_us(p,v,40000)for i in range(4)])for v in(0,1)]
  return w if min(w)>=0 else None
 def bus(s,c,d):return s.m.SoftI2C(scl=s.input(c,1),sda=s.input(d,1),freq=100000)
 def scan(s,c,d):return s.bus(c,d).scan()
 def i2c(s,c,d,a,w,n):
  b=s.bus(c,d)
  if(w or not n)and b.writeto(a,w,not n)<len(w):raise OSError(5)
  return b.readfrom(a,n)if n else b''
 def ping(s):pass
 def clear(s):
  for n in list(s.used):s.input(n)
_aily_pins=_aily_pins()
"""
_MACHINE = "__import__('sys').implementation._machine"


class ReplPins:
    """Pins, through a MicroPython board's REPL.

    It stops the board's program, and changes none of its files. Raises NoRepl.
    """

    volts = 3.3

    def __init__(self, port: "SerialPort", job: Job | None = None, patience_s: float = ENTERING_S) -> None:
        self.repl = repl = RawRepl(port, job, patience_s=patience_s)
        if not repl.value("'_aily_pins' in globals()"):
            # The program's timers would go on driving pins.
            repl.soft_reset()
            repl.do(_ON_BOARD)
        self._board = _board_of(repl.value(_MACHINE))

    def read(self, pin: str, pull: Pull = "none") -> int:
        number = self._number(pin, is_driven=pull != "none")
        return int(self._call("read", number, get_args(Pull).index(pull), subject=pin))

    def sense(self, pin: str, *, discharge: bool = False) -> int | None:
        facts = self._board and self._board.gpio(self._number(pin))
        if facts and facts.is_input_only:
            return self.read(pin)
        level = self._call("sense", self._number(pin), subject=pin)
        return None if level is None else int(level)

    def write(self, pin: str, level: int) -> None:
        self._call("write", self._number(pin, is_driven=True), limits.level(level), subject=pin)

    def read_analog(self, pin: str) -> float:
        facts = self._board and self._board.gpio(self._number(pin))
        if facts and not facts.adc:
            raise limits.problem("analog", pin)
        return int(self._call("analog", self._number(pin), subject=pin)) / _FULL_SCALE

    def write_pwm(self, pin: str, duty: float) -> None:
        self._call("pwm", self._number(pin, is_driven=True), limits.duty(duty, _FULL_SCALE), subject=pin)

    def send_pulse(self, pin: str, level: int, width_ns: int) -> None:
        number, width_us = self._number(pin, is_driven=True), limits.count(width_ns, 1000)
        self._call("pulse", number, limits.level(level), width_us, subject=pin, takes_ns=width_ns)

    def measure(self, pin: str, patience_ns: int) -> Pulses | None:
        limit_us = limits.count(patience_ns, 1000)
        widths_us = self._call("measure", self._number(pin), limit_us, subject=pin, takes_ns=patience_ns)
        if widths_us is None:
            return None
        low_us, high_us = widths_us
        if min(widths_us) < limits.SHORTEST_PULSE_US:
            raise limits.problem("fast", pin)
        return Pulses(1000 * (low_us + high_us), high_us / (low_us + high_us))

    def scan_i2c(self) -> list[int]:
        return list(self._call("scan", *self._i2c_pins(), subject="I2C"))

    def transfer_i2c(self, address: int, data: bytes, count: int) -> bytes:
        limits.check_transfer(address, data, count)
        return bytes(self._call("i2c", *self._i2c_pins(), address, data, count, subject=f"0x{address:02X}"))

    def release_all(self) -> None:
        """It works after a cancel too."""
        self.repl, job = RawRepl(self.repl.port), self.repl.job
        try:
            self._call("clear", subject="")
        finally:
            self.repl.job = job

    def require_alive(self) -> None:
        """Raises PortError if the pins may no longer be as they were set."""
        self._call("ping", subject="")

    def _i2c_pins(self) -> tuple[int, int]:
        if self._board is None:
            raise InputError("This chip's usual I2C pins are not known. Use machine.I2C with board_exec.")
        return self._board.default_pins["SCL"], self._board.default_pins["SDA"]

    def _number(self, pin: str, *, is_driven: bool = False) -> int:
        board, name = self._board, pin.strip().upper()
        found = re.fullmatch(
            r"(?:D|GPIO|GP|IO)?([0-9]{1,3})", board.aliases.get(name, name) if board else name
        )
        if not found:
            raise InputError(f"'{pin[:40]}' is no pin. Write its GPIO number, as in 4.")
        number = int(found[1])
        if board:
            if (facts := board.gpio(number)) is None:
                raise limits.problem("pin", pin)
            is_console = board.upload.esp and number in (board.default_pins["TX"], board.default_pins["RX"])
            if facts.is_flash or is_console:
                raise limits.problem("reserved", pin)
            if facts.is_input_only and is_driven:
                raise limits.problem("output", pin)
        return number

    def _call(self, method: str, *arguments: object, subject: str, takes_ns: int = 0) -> Any:
        try:
            return self.repl.value(f"_aily_pins.{method}{arguments!r}", ANSWERING_S + 2 * takes_ns / NS_PER_S)
        except BoardError as error:
            said = str(error)
            if said.startswith("NameError"):
                raise PortError(
                    f"The board on {self.repl.port.name} restarted and let go of its pins."
                ) from None
            if method in ("scan", "i2c") and (word := _I2C_PROBLEMS.get(said.split()[-1])):
                raise limits.problem(word, subject) from None
            raise InputError(f"The board refused {subject}: {said}") from None


def find_repl_pins(port: "SerialPort", board: Board | str | None, job: Job | None) -> ReplPins | None:
    """None unless MicroPython answers soon."""
    if may_run_micropython(board):
        with suppress(NoRepl):
            return ReplPins(port, job, SEEKING_S)
    return None


def _board_of(machine: str) -> Board | None:
    """MicroPython ends the name with the chip's, as in `Generic ESP32S3 module with ESP32-S3`."""
    chip = machine.rpartition(" ")[2].lower().replace("-", "")
    return next((board for board in KNOWN_BOARDS if board.mcu == chip), None)
