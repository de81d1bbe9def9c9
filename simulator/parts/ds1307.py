"""The DS1307 real-time clock."""

from datetime import datetime, timedelta
from typing import ClassVar

from simulator.parts.alarm import SECOND, Alarm
from simulator.parts.part import Control, Part, State
from simulator.parts.registers import I2cRegisters

ADDRESS = 0x68
SECONDS, MINUTES, HOURS, DAY, DATE, MONTH, YEAR, CONTROL = range(8)
WRITABLE_BITS = (0xFF, 0x7F, 0x7F, 0x07, 0x3F, 0x1F, 0xFF, 0x93)
CH = 0x80
TWELVE_HOUR, PM = 0x40, 0x20
OUT, SQWE, RS = 0x80, 0x10, 0x03
SQUARE_WAVE_HZ = (1, 4096, 8192, 32768)
PULL_UP_OHMS = 10_000

EPOCH, FIRST, END = datetime(1970, 1, 1), datetime(2000, 1, 1), datetime(2100, 1, 1)
NOW = datetime(2025, 1, 1)
"""What "now" stands for, so that runs repeat."""


def _unix_time(time: datetime) -> int:
    return (time - EPOCH) // timedelta(seconds=1)


def _to_bcd(number: int) -> int:
    return int(str(number), 16)


def _from_bcd(byte: int) -> int:
    """Raises ValueError for a digit above 9."""
    return int(f"{byte:x}")


class Ds1307(Part, I2cRegisters):
    """A clock with a battery and 56 bytes of RAM, at I2C address 0x68. SQW has a pull-up.

    The attribute `initTime` is an ISO 8601 time (its zone is ignored), 0 for 2000-01-01, or `now`, which is
    always 2025-01-01T00:00:00. Setting `unixTime` moves the clock. State: `time` (ISO 8601), `running`.
    """

    types = ("wokwi-ds1307",)
    needs_five_volts = True
    pins = ("GND", "5V", "SDA", "SCL", "SQW")
    aliases: ClassVar = {"VCC": "5V"}
    controls: ClassVar = {
        "unixTime": Control(_unix_time(FIRST), _unix_time(END) - 1, _unix_time(NOW), "s", whole=True)
    }
    register_count = 64

    def setup(self) -> None:
        self.take_power("5V")
        self.i2c(self, ADDRESS)
        self.output("SQW", PULL_UP_OHMS).set(1)
        self._square_wave = self.output("SQW")
        self._next_edge = Alarm(self)
        self._registers = bytearray(self.register_count)
        self._registers[CONTROL] = RS
        self._move_to(self._first_time())

    def _first_time(self) -> datetime:
        text = self.text("initTime", "now")
        if text.lower() == "now":
            return EPOCH + timedelta(seconds=self.control("unixTime"))
        try:
            time = FIRST if text == "0" else datetime.fromisoformat(text).replace(tzinfo=None)
        except ValueError:
            time = END
        if not FIRST <= time < END:
            raise self.bad_attribute(
                "initTime", "now, 0, or a time such as 2024-02-29T13:05:00 in 2000 to 2099"
            )
        return time

    def start(self) -> None:
        self._show_wave()

    def set_control(self, name: str, value: float) -> None:
        self.check_control(name, value)
        self._move_to(EPOCH + timedelta(seconds=value))
        self._show_wave()
        super().set_control(name, value)

    # Keeping time

    def _move_to(self, time: datetime) -> None:
        self._store(time, time.isoweekday())
        self._ticked_ns = self.now_ns

    @property
    def _is_running(self) -> bool:
        return not self._registers[SECONDS] & CH

    def _load(self) -> datetime | None:
        """None if the registers hold no real time."""
        seconds, minutes, hours, _, date, month, year = self._registers[:CONTROL]
        try:
            if hours & TWELVE_HOUR:
                hour = _from_bcd(hours & PM - 1) % 12 + (12 if hours & PM else 0)
            else:
                hour = _from_bcd(hours)
            year, month, date, minutes, seconds = map(_from_bcd, (year, month, date, minutes, seconds & ~CH))
            return datetime(FIRST.year + year, month, date, hour, minutes, seconds)
        except ValueError:
            return None

    def _store(self, time: datetime, day: int) -> None:
        registers = self._registers
        halt, is_twelve_hour = registers[SECONDS] & CH, registers[HOURS] & TWELVE_HOUR
        hour = (time.hour % 12 or 12) if is_twelve_hour else time.hour
        registers[:CONTROL] = map(
            _to_bcd, (time.second, time.minute, hour, day, time.day, time.month, time.year % 100)
        )
        registers[SECONDS] |= halt
        if is_twelve_hour:
            registers[HOURS] |= TWELVE_HOUR | (PM if time.hour >= 12 else 0)

    def _catch_up(self) -> None:
        seconds = (self.now_ns - self._ticked_ns) // SECOND
        self._ticked_ns += seconds * SECOND
        if not seconds or not self._is_running:
            return
        before = self._load()
        if before is None:
            self.warn("it was set to a time that does not exist, so it stands still. Its registers take BCD.")
            return
        time, day = before + timedelta(seconds=seconds), self._registers[DAY]
        days = (time.date() - before.date()).days
        self._store(time, (day + days - 1) % 7 + 1 if days else day)

    def _show_wave(self) -> None:
        control = self._registers[CONTROL]
        self._next_edge.cancel()
        if not control & SQWE:
            self._square_wave.set(None if control & OUT else 0)
        elif self._is_running and self.is_powered and self.pin("SQW").is_wired:
            # It falls as each second begins.
            edges_hz, passed_ns = 2 * SQUARE_WAVE_HZ[control & RS], self.now_ns - self._ticked_ns
            edges = passed_ns * edges_hz // SECOND
            self._square_wave.set(None if edges % 2 else 0)
            self._next_edge.set(-(-(edges + 1) * SECOND // edges_hz) - passed_ns, self._show_wave)

    # The bus

    def i2c_start(self, read: bool) -> None:
        """The time is copied here, so that it cannot roll over within a reading."""
        super().i2c_start(read)
        self._catch_up()

    def read_register(self, register: int) -> int:
        return self._registers[register]

    def write_register(self, register: int, value: int) -> None:
        self._registers[register] = value & WRITABLE_BITS[register] if register <= CONTROL else value
        if register == SECONDS:
            self._ticked_ns = self.now_ns
        if register in (SECONDS, CONTROL):
            self._show_wave()

    def state(self) -> State:
        self._catch_up()
        time = self._load()
        return {
            "time": time and time.isoformat(),
            "unixTime": time and _unix_time(time),
            "running": self._is_running,
        }
