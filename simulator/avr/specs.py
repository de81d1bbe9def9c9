"""The shapes of an AVR chip's data. Addresses are in data space and names are the datasheet's.

`PR` is a peripheral's bit in PRR0, or from 8 on in PRR1.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypeVar

_Spec = TypeVar("_Spec")


@dataclass(frozen=True)
class PortSpec:
    letter: str
    PIN: int
    """DDR and PORT follow it."""
    width: int = 8


@dataclass(frozen=True)
class CompareSpec:
    OCR: int
    vector: int
    pin: str
    is_modulated: bool = False
    """Whether it is the second unit on its pin."""


@dataclass(frozen=True)
class CaptureSpec:
    ICR: int
    vector: int
    pin: str


@dataclass(frozen=True)
class TimerSpec:
    TCCRA: int
    """TCCRB follows it, and on a 16-bit timer TCCRC."""
    TCNT: int
    TIMSK: int
    TIFR: int
    PR: int
    overflow_vector: int
    compares: tuple[CompareSpec, ...]
    capture: CaptureSpec | None = None
    """Only 16-bit timers have one."""
    clock_pin: str | None = None
    """Timer 2 has none, and its own prescaler instead."""


@dataclass(frozen=True)
class UsartSpec:
    UCSRA: int
    """UCSRB, UCSRC, a gap, UBRRL, UBRRH and UDR follow it."""
    receive_vector: int
    """The data-register-empty and transmit vectors follow it."""
    PR: int
    rx_pin: str
    tx_pin: str


@dataclass(frozen=True)
class SpiSpec:
    SPCR: int
    """SPSR and SPDR follow it."""
    PR: int
    vector: int
    ss_pin: str
    mosi_pin: str
    miso_pin: str
    sck_pin: str


@dataclass(frozen=True)
class TwiSpec:
    TWBR: int
    """TWSR, TWAR, TWDR, TWCR and TWAMR follow it."""
    PR: int
    vector: int
    sda_pin: str
    scl_pin: str


@dataclass(frozen=True)
class ExternalInterruptSpec:
    EICRA: int
    EIMSK: int
    EIFR: int
    pins: tuple[str, ...]
    """INT0 first. Their vectors count from 1."""
    clockless_edges: int
    """So many of them see an edge while the chip sleeps deeply."""


@dataclass(frozen=True)
class PinChangeSpec:
    PCICR: int
    PCIFR: int
    PCMSK0: int
    vector: int
    groups: tuple[tuple[str, ...], ...]
    """The pins of each. Their masks follow PCMSK0, and their vectors `vector`."""


@dataclass(frozen=True)
class Channel:
    """What the ADC measures, by the name of a pin or of a voltage within the chip."""

    positive: str
    negative: str = "GND"
    gain: int = 0
    """Only a differential channel has one."""


@dataclass(frozen=True)
class AdcSpec:
    ADCL: int
    """ADCH, ADCSRA, ADCSRB, ADMUX, DIDR2 and DIDR0 follow it."""
    PR: int
    vector: int
    pins: tuple[str, ...]
    channels: Mapping[int, Channel]
    """By MUX."""
    references: tuple[str | None, ...]
    """By REFS. None is reserved."""


@dataclass(frozen=True)
class ComparatorSpec:
    ACSR: int
    DIDR1: int
    vector: int
    pins: tuple[str, str]
    """AIN0 and AIN1."""


@dataclass(frozen=True)
class EepromSpec:
    EECR: int
    """EEDR and EEAR follow it."""
    vector: int
    size_bytes: int


@dataclass(frozen=True)
class WatchdogSpec:
    WDTCSR: int
    vector: int


@dataclass(frozen=True)
class SelfProgrammingSpec:
    vector: int
    page_bytes: int
    nrww_start: int
    boot_bytes: int
    """As the fuses of its usual board set it."""
    signature: tuple[int, int, int]


@dataclass(frozen=True)
class Unmodelled:
    """Bits whose setting switches on something that the engine does not model."""

    address: int
    mask: int
    feature: str


@dataclass(frozen=True)
class ChipSpec:
    name: str
    family: int
    """avr-gcc's architecture number, such as 5 for avr5."""
    flash_bytes: int
    ram_start: int
    ram_end: int
    vector_names: str
    """In order, with spaces between."""
    io_registers: tuple[range, ...]
    """Their data addresses. The others below the RAM are reserved."""
    ports: tuple[PortSpec, ...]
    peripherals: tuple[object, ...]
    """Specs, each after those that it connects to. Events of one cycle fire in this order."""
    vectors: int = field(init=False)
    pc_bytes: int = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "vectors", len(self.vector_names.split()))
        object.__setattr__(self, "pc_bytes", 3 if self.flash_bytes > 128 * 1024 else 2)

    def all(self, kind: type[_Spec]) -> list[_Spec]:
        return [each for each in self.peripherals if isinstance(each, kind)]

    def first(self, kind: type[_Spec]) -> _Spec:
        return self.all(kind)[0]
