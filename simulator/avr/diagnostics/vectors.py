"""The interrupt vectors: their names, and which of them a program leaves without a handler."""

from collections import Counter

from simulator.avr.chips import Chip
from simulator.avr.isa.decoder import Decoder, Flow
from simulator.avr.machine.core import VECTOR_WORDS

_NAMES = {
    "atmega328p": """RESET INT0 INT1 PCINT0 PCINT1 PCINT2 WDT TIMER2_COMPA TIMER2_COMPB TIMER2_OVF
        TIMER1_CAPT TIMER1_COMPA TIMER1_COMPB TIMER1_OVF TIMER0_COMPA TIMER0_COMPB TIMER0_OVF SPI_STC
        USART_RX USART_UDRE USART_TX ADC EE_READY ANALOG_COMP TWI SPM_READY""",
    "atmega2560": """RESET INT0 INT1 INT2 INT3 INT4 INT5 INT6 INT7 PCINT0 PCINT1 PCINT2 WDT
        TIMER2_COMPA TIMER2_COMPB TIMER2_OVF TIMER1_CAPT TIMER1_COMPA TIMER1_COMPB TIMER1_COMPC TIMER1_OVF
        TIMER0_COMPA TIMER0_COMPB TIMER0_OVF SPI_STC USART0_RX USART0_UDRE USART0_TX ANALOG_COMP ADC EE_READY
        TIMER3_CAPT TIMER3_COMPA TIMER3_COMPB TIMER3_COMPC TIMER3_OVF USART1_RX USART1_UDRE USART1_TX TWI
        SPM_READY TIMER4_CAPT TIMER4_COMPA TIMER4_COMPB TIMER4_COMPC TIMER4_OVF
        TIMER5_CAPT TIMER5_COMPA TIMER5_COMPB TIMER5_COMPC TIMER5_OVF
        USART2_RX USART2_UDRE USART2_TX USART3_RX USART3_UDRE USART3_TX""",
}


def vector_name(chip: Chip, vector: int) -> str:
    """As `ISR()` takes it."""
    return f"{_NAMES[chip.name].split()[vector]}_vect"


def unhandled_vectors(chip: Chip, decoder: Decoder) -> int:
    """A bit for each vector that leads to avr-libc's `__bad_interrupt`: a jump to 0 that many share."""

    def jump_from(pc: int | None) -> int | None:
        instruction = None if pc is None else decoder.decode(pc)
        return instruction.target if instruction and instruction.form.flow is Flow.JUMP else None

    handlers = {vector: jump_from(vector * VECTOR_WORDS) for vector in range(1, chip.vectors)}
    uses = Counter(handlers.values())
    return sum(1 << vector for vector, pc in handlers.items() if uses[pc] > 1 and jump_from(pc) == 0)
