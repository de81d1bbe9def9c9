"""AVR chips, as data. Addresses are in data space and names are the datasheet's."""

from collections.abc import Mapping
from dataclasses import dataclass, field

# The same on every megaAVR.
SPL, SPH, SREG = 0x5D, 0x5E, 0x5F
RAMPZ, EIND = 0x5B, 0x5C
SMCR, MCUSR, MCUCR, SPMCSR = 0x53, 0x54, 0x55, 0x57
TIFR0, TIMSK0 = 0x35, 0x6E
IO_OFFSET = 0x20
"""What IN, OUT, SBI and their kin add to their address."""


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
    rx_pin: str
    tx_pin: str


@dataclass(frozen=True)
class SpiSpec:
    vector: int
    ss_pin: str
    mosi_pin: str
    miso_pin: str
    sck_pin: str


@dataclass(frozen=True)
class TwiSpec:
    vector: int
    sda_pin: str
    scl_pin: str


@dataclass(frozen=True)
class PinChangeSpec:
    PCMSK: int
    vector: int
    pins: tuple[str, ...]


@dataclass(frozen=True)
class Channel:
    """What the ADC measures, by the name of a pin or of a voltage within the chip."""

    positive: str
    negative: str = "GND"
    gain: int = 0
    """Only a differential channel has one."""


@dataclass(frozen=True)
class AdcSpec:
    vector: int
    pins: tuple[str, ...]
    channels: Mapping[int, Channel]
    """By MUX."""
    references: tuple[str | None, ...]
    """By REFS. None is reserved."""


@dataclass(frozen=True)
class ComparatorSpec:
    vector: int
    pins: tuple[str, str]
    """AIN0 and AIN1."""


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
class Chip:
    name: str
    family: int
    """avr-gcc's architecture number, such as 5 for avr5."""
    flash_bytes: int
    ram_start: int
    ram_end: int
    eeprom_bytes: int
    vectors: int
    io_registers: tuple[range, ...]
    """Their data addresses. The others below the RAM are reserved."""
    ports: tuple[PortSpec, ...]
    timers: tuple[TimerSpec, ...]
    usarts: tuple[UsartSpec, ...]
    spi: SpiSpec
    twi: TwiSpec
    external_interrupt_pins: tuple[str, ...]
    """INT0 first. Their vectors count from 1."""
    clockless_edges: int
    """So many of them see an edge while the chip sleeps deeply."""
    pin_changes: tuple[PinChangeSpec, ...]
    adc: AdcSpec
    comparator: ComparatorSpec
    self_programming: SelfProgrammingSpec
    watchdog_vector: int
    eeprom_vector: int
    unmodelled: tuple[Unmodelled, ...]
    pc_bytes: int = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "pc_bytes", 3 if self.flash_bytes > 128 * 1024 else 2)


def _ranges(text: str) -> tuple[range, ...]:
    """From hexadecimal numbers and spans, such as `50 53-55`."""
    spans = (each.split("-") for each in text.split())
    return tuple(range(int(span[0], 16), int(span[-1], 16) + 1) for span in spans)


def _pins(letter: str, count: int = 8) -> tuple[str, ...]:
    return tuple(f"P{letter}{bit}" for bit in range(count))


def _timer8(number: int, *, TCCRA: int, vector: int, outputs: str, clock_pin: str | None = None) -> TimerSpec:
    """`vector` is that of compare unit A."""
    compares = tuple(CompareSpec(TCCRA + 3 + n, vector + n, pin) for n, pin in enumerate(outputs.split()))
    return TimerSpec(TCCRA, TCCRA + 2, TIMSK0 + number, TIFR0 + number, vector + 2, compares, None, clock_pin)


def _timer16(
    number: int,
    *,
    TCCRA: int,
    vector: int,
    outputs: str,
    capture_pin: str,
    clock_pin: str,
    shared_pin: str = "",
) -> TimerSpec:
    """`vector` is that of the capture unit."""
    compares = tuple(
        CompareSpec(TCCRA + 8 + 2 * n, vector + 1 + n, pin, is_modulated=pin == shared_pin)
        for n, pin in enumerate(outputs.split())
    )
    capture, overflow = CaptureSpec(TCCRA + 6, vector, capture_pin), compares[-1].vector + 1
    return TimerSpec(
        TCCRA, TCCRA + 4, TIMSK0 + number, TIFR0 + number, overflow, compares, capture, clock_pin
    )


def _single_ended(pins: tuple[str, ...]) -> dict[int, Channel]:
    return {mux: Channel(pin) for mux, pin in enumerate(pins)}


def _with_differences(pins: tuple[str, ...], first_mux: int) -> dict[int, Channel]:
    """The 30 channels of eight pins."""
    channels = [
        *_single_ended(pins).values(),
        *(Channel(pins[low + n], pins[low], gain) for low in (0, 2) for gain in (10, 200) for n in (0, 1)),
        *(Channel(pin, pins[1], 1) for pin in pins),
        *(Channel(pin, pins[2], 1) for pin in pins[:6]),
    ]
    return dict(enumerate(channels, start=first_mux))


_ADC_PINS_328P = (*_pins("C", 6), "ADC6", "ADC7")
_TIMER2_CRYSTAL = Unmodelled(
    0xB6, 0x60, "Timer2's asynchronous clock (ASSR), for which the board has no crystal"
)

ATMEGA328P = Chip(
    name="atmega328p",
    family=5,
    flash_bytes=32 * 1024,
    ram_start=0x100,
    ram_end=0x8FF,
    eeprom_bytes=1024,
    io_registers=_ranges(
        "23-2B 35-37 3B-48 4A-4E 50 53-55 57 5D-61 64 66 68-69 6B-70 78-7C 7E-82 84-8B B0-B4 B6 B8-BD "
        "C0-C2 C4-C6"
    ),
    vectors=26,
    ports=(PortSpec("B", 0x23), PortSpec("C", 0x26, width=7), PortSpec("D", 0x29)),
    timers=(
        _timer8(0, TCCRA=0x44, vector=14, outputs="PD6 PD5", clock_pin="PD4"),
        _timer16(1, TCCRA=0x80, vector=10, outputs="PB1 PB2", capture_pin="PB0", clock_pin="PD5"),
        _timer8(2, TCCRA=0xB0, vector=7, outputs="PB3 PD3"),
    ),
    usarts=(UsartSpec(0xC0, 18, rx_pin="PD0", tx_pin="PD1"),),
    spi=SpiSpec(17, ss_pin="PB2", mosi_pin="PB3", miso_pin="PB4", sck_pin="PB5"),
    twi=TwiSpec(24, sda_pin="PC4", scl_pin="PC5"),
    external_interrupt_pins=("PD2", "PD3"),
    clockless_edges=2,  # The datasheet has none, but Atmel has confirmed that edges wake this chip.
    pin_changes=(
        PinChangeSpec(0x6B, 3, _pins("B")),
        PinChangeSpec(0x6C, 4, _pins("C", 7)),
        PinChangeSpec(0x6D, 5, _pins("D")),
    ),
    adc=AdcSpec(
        21,
        _ADC_PINS_328P,
        {**_single_ended(_ADC_PINS_328P), 8: Channel("TEMPERATURE"), 14: Channel("1.1V"), 15: Channel("GND")},
        references=("AREF", "AVCC", None, "1.1V"),
    ),
    comparator=ComparatorSpec(23, ("PD6", "PD7")),
    self_programming=SelfProgrammingSpec(
        25, page_bytes=128, nrww_start=0x7000, boot_bytes=512, signature=(0x1E, 0x95, 0x0F)
    ),
    watchdog_vector=6,
    eeprom_vector=22,
    unmodelled=(_TIMER2_CRYSTAL,),
)

ATMEGA2560 = Chip(
    name="atmega2560",
    family=6,
    flash_bytes=256 * 1024,
    ram_start=0x200,
    ram_end=0x21FF,
    eeprom_bytes=4096,
    io_registers=_ranges(
        "20-48 4A-4E 50-51 53-55 57 5B-61 64-66 68-75 78-82 84-8D 90-92 94-9D A0-A2 A4-AD B0-B4 B6 B8-BD "
        "C0-C2 C4-C6 C8-CA CC-CE D0-D2 D4-D6 100-10B 120-122 124-12D 130-132 134-136"
    ),
    vectors=57,
    ports=(
        *(PortSpec(letter, 0x20 + 3 * n) for n, letter in enumerate("ABCDEF")),
        PortSpec("G", 0x32, width=6),
        *(PortSpec(letter, 0x100 + 3 * n) for n, letter in enumerate("HJKL")),
    ),
    timers=(
        _timer8(0, TCCRA=0x44, vector=21, outputs="PB7 PG5", clock_pin="PD7"),
        _timer16(
            1,
            TCCRA=0x80,
            vector=16,
            outputs="PB5 PB6 PB7",
            capture_pin="PD4",
            clock_pin="PD6",
            shared_pin="PB7",
        ),
        _timer8(2, TCCRA=0xB0, vector=13, outputs="PB4 PH6"),
        _timer16(3, TCCRA=0x90, vector=31, outputs="PE3 PE4 PE5", capture_pin="PE7", clock_pin="PE6"),
        _timer16(4, TCCRA=0xA0, vector=41, outputs="PH3 PH4 PH5", capture_pin="PL0", clock_pin="PH7"),
        _timer16(5, TCCRA=0x120, vector=46, outputs="PL3 PL4 PL5", capture_pin="PL1", clock_pin="PL2"),
    ),
    usarts=(
        UsartSpec(0xC0, 25, rx_pin="PE0", tx_pin="PE1"),
        UsartSpec(0xC8, 36, rx_pin="PD2", tx_pin="PD3"),
        UsartSpec(0xD0, 51, rx_pin="PH0", tx_pin="PH1"),
        UsartSpec(0x130, 54, rx_pin="PJ0", tx_pin="PJ1"),
    ),
    spi=SpiSpec(24, ss_pin="PB0", mosi_pin="PB2", miso_pin="PB3", sck_pin="PB1"),
    twi=TwiSpec(39, sda_pin="PD1", scl_pin="PD0"),
    external_interrupt_pins=(*_pins("D", 4), *_pins("E")[4:]),
    clockless_edges=4,
    pin_changes=(
        PinChangeSpec(0x6B, 9, _pins("B")),
        PinChangeSpec(0x6C, 10, ("PE0", *_pins("J", 7))),
        PinChangeSpec(0x6D, 11, _pins("K")),
    ),
    adc=AdcSpec(
        29,
        (*_pins("F"), *_pins("K")),
        {
            **_with_differences(_pins("F"), 0),
            30: Channel("1.1V"),
            31: Channel("GND"),
            **_with_differences(_pins("K"), 32),
        },
        references=("AREF", "AVCC", "1.1V", "2.56V"),
    ),
    comparator=ComparatorSpec(28, ("PE2", "PE3")),
    self_programming=SelfProgrammingSpec(
        40, page_bytes=256, nrww_start=0x3E000, boot_bytes=8192, signature=(0x1E, 0x98, 0x01)
    ),
    watchdog_vector=12,
    eeprom_vector=30,
    unmodelled=(_TIMER2_CRYSTAL, Unmodelled(0x74, 0x80, "the external memory interface (XMCRA)")),
)

CHIPS: Mapping[str, Chip] = {chip.name: chip for chip in (ATMEGA328P, ATMEGA2560)}
