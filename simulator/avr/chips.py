"""AVR chips, as data. Addresses are in data space and names are the datasheet's."""

from collections.abc import Mapping

from simulator.avr.specs import (
    AdcSpec,
    CaptureSpec,
    Channel,
    ChipSpec,
    ComparatorSpec,
    CompareSpec,
    EepromSpec,
    ExternalInterruptSpec,
    PinChangeSpec,
    PortSpec,
    SelfProgrammingSpec,
    SpiSpec,
    TimerSpec,
    TwiSpec,
    Unmodelled,
    UsartSpec,
    WatchdogSpec,
)

# The same on every megaAVR.
REGISTERS = 32
SPL, SPH, SREG = 0x5D, 0x5E, 0x5F
RAMPZ, EIND = 0x5B, 0x5C
SMCR, MCUSR, MCUCR, SPMCSR = 0x53, 0x54, 0x55, 0x57
PRR0, CLKPR, GTCCR = 0x64, 0x61, 0x43
TIFR0, TIMSK0 = 0x35, 0x6E
IO_OFFSET = 0x20
"""What IN, OUT, SBI and their kin add to their address."""


_PRTIM = (5, 3, 6, 11, 12, 13)


def _ranges(text: str) -> tuple[range, ...]:
    """From hexadecimal numbers and spans, such as `50 53-55`."""
    spans = (each.split("-") for each in text.split())
    return tuple(range(int(span[0], 16), int(span[-1], 16) + 1) for span in spans)


def _pins(letter: str, count: int = 8) -> tuple[str, ...]:
    return tuple(f"P{letter}{bit}" for bit in range(count))


def _timer8(number: int, *, TCCRA: int, vector: int, outputs: str, clock_pin: str | None = None) -> TimerSpec:
    """`vector` is that of compare unit A."""
    compares = tuple(CompareSpec(TCCRA + 3 + n, vector + n, pin) for n, pin in enumerate(outputs.split()))
    return TimerSpec(
        TCCRA,
        TCCRA + 2,
        TIMSK0 + number,
        TIFR0 + number,
        _PRTIM[number],
        vector + 2,
        compares,
        None,
        clock_pin,
    )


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
        TCCRA,
        TCCRA + 4,
        TIMSK0 + number,
        TIFR0 + number,
        _PRTIM[number],
        overflow,
        compares,
        capture,
        clock_pin,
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

ATMEGA328P = ChipSpec(
    name="atmega328p",
    family=5,
    flash_bytes=32 * 1024,
    ram_start=0x100,
    ram_end=0x8FF,
    io_registers=_ranges(
        "23-2B 35-37 3B-48 4A-4E 50 53-55 57 5D-61 64 66 68-69 6B-70 78-7C 7E-82 84-8B B0-B4 B6 B8-BD "
        "C0-C2 C4-C6"
    ),
    vector_names="""RESET INT0 INT1 PCINT0 PCINT1 PCINT2 WDT TIMER2_COMPA TIMER2_COMPB TIMER2_OVF
        TIMER1_CAPT TIMER1_COMPA TIMER1_COMPB TIMER1_OVF TIMER0_COMPA TIMER0_COMPB TIMER0_OVF SPI_STC
        USART_RX USART_UDRE USART_TX ADC EE_READY ANALOG_COMP TWI SPM_READY""",
    ports=(PortSpec("B", 0x23), PortSpec("C", 0x26, width=7), PortSpec("D", 0x29)),
    peripherals=(
        # The datasheet has no clockless edges, but Atmel has confirmed that edges wake this chip.
        ExternalInterruptSpec(EICRA=0x69, EIMSK=0x3D, EIFR=0x3C, pins=("PD2", "PD3"), clockless_edges=2),
        PinChangeSpec(
            PCICR=0x68, PCIFR=0x3B, PCMSK0=0x6B, vector=3, groups=(_pins("B"), _pins("C", 7), _pins("D"))
        ),
        _timer8(0, TCCRA=0x44, vector=14, outputs="PD6 PD5", clock_pin="PD4"),
        _timer16(1, TCCRA=0x80, vector=10, outputs="PB1 PB2", capture_pin="PB0", clock_pin="PD5"),
        _timer8(2, TCCRA=0xB0, vector=7, outputs="PB3 PD3"),
        AdcSpec(
            ADCL=0x78,
            PR=0,
            vector=21,
            pins=_ADC_PINS_328P,
            channels={
                **_single_ended(_ADC_PINS_328P),
                8: Channel("TEMPERATURE"),
                14: Channel("1.1V"),
                15: Channel("GND"),
            },
            references=("AREF", "AVCC", None, "1.1V"),
        ),
        ComparatorSpec(ACSR=0x50, DIDR1=0x7F, vector=23, pins=("PD6", "PD7")),
        UsartSpec(UCSRA=0xC0, receive_vector=18, PR=1, rx_pin="PD0", tx_pin="PD1"),
        SpiSpec(SPCR=0x4C, PR=2, vector=17, ss_pin="PB2", mosi_pin="PB3", miso_pin="PB4", sck_pin="PB5"),
        TwiSpec(TWBR=0xB8, PR=7, vector=24, sda_pin="PC4", scl_pin="PC5"),
        EepromSpec(EECR=0x3F, vector=22, size_bytes=1024),
        SelfProgrammingSpec(
            25, page_bytes=128, nrww_start=0x7000, boot_bytes=512, signature=(0x1E, 0x95, 0x0F)
        ),
        WatchdogSpec(WDTCSR=0x60, vector=6),
        _TIMER2_CRYSTAL,
    ),
)

ATMEGA2560 = ChipSpec(
    name="atmega2560",
    family=6,
    flash_bytes=256 * 1024,
    ram_start=0x200,
    ram_end=0x21FF,
    io_registers=_ranges(
        "20-48 4A-4E 50-51 53-55 57 5B-61 64-66 68-75 78-82 84-8D 90-92 94-9D A0-A2 A4-AD B0-B4 B6 B8-BD "
        "C0-C2 C4-C6 C8-CA CC-CE D0-D2 D4-D6 100-10B 120-122 124-12D 130-132 134-136"
    ),
    vector_names="""RESET INT0 INT1 INT2 INT3 INT4 INT5 INT6 INT7 PCINT0 PCINT1 PCINT2 WDT
        TIMER2_COMPA TIMER2_COMPB TIMER2_OVF TIMER1_CAPT TIMER1_COMPA TIMER1_COMPB TIMER1_COMPC TIMER1_OVF
        TIMER0_COMPA TIMER0_COMPB TIMER0_OVF SPI_STC USART0_RX USART0_UDRE USART0_TX ANALOG_COMP ADC EE_READY
        TIMER3_CAPT TIMER3_COMPA TIMER3_COMPB TIMER3_COMPC TIMER3_OVF USART1_RX USART1_UDRE USART1_TX TWI
        SPM_READY TIMER4_CAPT TIMER4_COMPA TIMER4_COMPB TIMER4_COMPC TIMER4_OVF
        TIMER5_CAPT TIMER5_COMPA TIMER5_COMPB TIMER5_COMPC TIMER5_OVF
        USART2_RX USART2_UDRE USART2_TX USART3_RX USART3_UDRE USART3_TX""",
    ports=(
        *(PortSpec(letter, 0x20 + 3 * n) for n, letter in enumerate("ABCDEF")),
        PortSpec("G", 0x32, width=6),
        *(PortSpec(letter, 0x100 + 3 * n) for n, letter in enumerate("HJKL")),
    ),
    peripherals=(
        ExternalInterruptSpec(
            EICRA=0x69, EIMSK=0x3D, EIFR=0x3C, pins=(*_pins("D", 4), *_pins("E")[4:]), clockless_edges=4
        ),
        PinChangeSpec(
            PCICR=0x68,
            PCIFR=0x3B,
            PCMSK0=0x6B,
            vector=9,
            groups=(_pins("B"), ("PE0", *_pins("J", 7)), _pins("K")),
        ),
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
        AdcSpec(
            ADCL=0x78,
            PR=0,
            vector=29,
            pins=(*_pins("F"), *_pins("K")),
            channels={
                **_with_differences(_pins("F"), 0),
                30: Channel("1.1V"),
                31: Channel("GND"),
                **_with_differences(_pins("K"), 32),
            },
            references=("AREF", "AVCC", "1.1V", "2.56V"),
        ),
        ComparatorSpec(ACSR=0x50, DIDR1=0x7F, vector=28, pins=("PE2", "PE3")),
        UsartSpec(UCSRA=0xC0, receive_vector=25, PR=1, rx_pin="PE0", tx_pin="PE1"),
        UsartSpec(UCSRA=0xC8, receive_vector=36, PR=8, rx_pin="PD2", tx_pin="PD3"),
        UsartSpec(UCSRA=0xD0, receive_vector=51, PR=9, rx_pin="PH0", tx_pin="PH1"),
        UsartSpec(UCSRA=0x130, receive_vector=54, PR=10, rx_pin="PJ0", tx_pin="PJ1"),
        SpiSpec(SPCR=0x4C, PR=2, vector=24, ss_pin="PB0", mosi_pin="PB2", miso_pin="PB3", sck_pin="PB1"),
        TwiSpec(TWBR=0xB8, PR=7, vector=39, sda_pin="PD1", scl_pin="PD0"),
        EepromSpec(EECR=0x3F, vector=30, size_bytes=4096),
        SelfProgrammingSpec(
            40, page_bytes=256, nrww_start=0x3E000, boot_bytes=8192, signature=(0x1E, 0x98, 0x01)
        ),
        WatchdogSpec(WDTCSR=0x60, vector=12),
        _TIMER2_CRYSTAL,
        Unmodelled(0x74, 0x80, "the external memory interface (XMCRA)"),
    ),
)

CHIPS: Mapping[str, ChipSpec] = {chip.name: chip for chip in (ATMEGA328P, ATMEGA2560)}
