"""The registers and status codes of the I2C interface (datasheet: 2-wire Serial Interface)."""

from simulator.avr.machine.core import Core, Interrupt
from simulator.avr.specs import TwiSpec
from simulator.wasm.marking import compiled

BUS_ERROR, IDLE = 0x00, 0xF8
# As a master
START, REPEATED_START = 0x08, 0x10
WRITE_ADDRESS_ACK, DATA_SENT_ACK, DATA_SENT_NACK = 0x18, 0x28, 0x30
ARBITRATION_LOST = 0x38
READ_ADDRESS_ACK, DATA_READ_ACK = 0x40, 0x50
# As a slave
ADDRESSED_TO_RECEIVE, SLAVE_RECEIVED_ACK, SLAVE_STOPPED = 0x60, 0x80, 0xA0
ADDRESSED_TO_SEND, SLAVE_SENT_ACK, SLAVE_SENT_LAST = 0xA8, 0xB8, 0xC8
# What is added to a code
NACK = AFTER_LOSING = 0x08
GENERAL_CALL = 0x10

BYTE_CLOCKS = 9


class TwiRegisters:
    def __init__(self, core: Core, spec: TwiSpec) -> None:
        TWBR, TWSR, TWAR, TWDR, TWCR, TWAMR = range(spec.TWBR, spec.TWBR + 6)
        self.TWBR, self.TWCR = core.register(TWBR), core.register(TWCR)
        self.TWSR, self.TWDR = core.register(TWSR, IDLE), core.register(TWDR, 0xFF)
        self.TWAR, self.TWAMR = core.register(TWAR, 0xFE), core.register(TWAMR)
        self.TWS, self.TWPS, self.TWGCE = self.TWSR.bits(3, 5), self.TWSR.bits(0, 2), self.TWAR.bits(0)
        self.TWEA, self.TWSTA, self.TWSTO, self.TWWC, self.TWEN = (
            self.TWCR.bits(bit) for bit in (6, 5, 4, 3, 2)
        )
        self.TWINT = Interrupt(core, spec.vector, self.TWCR.bits(7), self.TWCR.bits(0), sticky=True)

    @compiled
    def clock_cycles(self) -> int:
        return 16 + (2 * self.TWBR.value << 2 * self.TWPS.value)

    @compiled
    def show(self, status: int) -> None:
        self.TWS.value = status >> 3
        self.TWINT.trigger()
