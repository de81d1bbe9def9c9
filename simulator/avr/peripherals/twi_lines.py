"""The I2C interface on its two pins, as a master and as a slave (datasheet: 2-wire Serial Interface).

Every role follows the edges that the lines really have. A master only adds the clock and the conditions, so
stretching and arbitration come from the wired AND, as on the chip.
"""

from simulator.avr.machine.core import NEVER, Core, Event
from simulator.avr.peripherals import twi_registers as codes
from simulator.avr.peripherals.gpio import Pin
from simulator.avr.peripherals.twi_registers import BYTE_CLOCKS, NACK, TwiRegisters
from simulator.wasm.marking import compiled

# Its part in the bytes that pass.
APART, LISTENING, RECEIVING, SENDING = range(4)
# What a master is making. NOTHING for a slave.
NOTHING, BYTE, FIRST_START, NEXT_START, STOP = range(5)
# What its timer does next.
NO_STEP, SET_DATA, RELEASE_CLOCK, END_HIGH, BEGIN_START, END_START = range(6)

DATA_BITS = 8
SLAVE_SETUP_CYCLES = 8
"""From a slave's first bit to its letting go of SCL."""


class TwiLines:
    def __init__(self, core: Core, registers: TwiRegisters, sda: Pin, scl: Pin) -> None:
        self.registers, self.sda, self.scl = registers, sda, scl
        self.role, self.making, self.step = (core.state(size=1) for _ in range(3))
        self.clocks, self.byte = core.state(size=1), core.state(size=1)
        """The rises of SCL in this byte, and the bits that they found."""
        flags = core.state(size=1)
        self.is_busy, self.is_address, self.is_general, self.has_lost, self.was_acked, self.acks = (
            flags.bits(bit) for bit in range(6)
        )
        self.timer = Event(core, self._take_step)
        sda.watch(self._sda_changed)
        scl.watch(self._scl_changed)

    @compiled
    def _pull(self, data_low: int, clock_low: int, now: int) -> None:
        self.sda.override_direction(self.registers.TWEN.value, data_low, now)
        self.scl.override_direction(self.registers.TWEN.value, clock_low, now)

    @compiled
    def _next(self, step: int, quarters: int, now: int) -> None:
        """The quarters are of a clock period."""
        self.step.value = step
        self.timer.schedule(now + (self.registers.clock_cycles() * quarters >> 2))

    @compiled
    def _withdraw(self) -> None:
        self.role.value = APART
        self.making.value = NOTHING
        self.has_lost.value = 0
        self.step.value = NO_STEP
        self.timer.schedule(NEVER)

    # What firmware asks for

    @compiled
    def switch(self, now: int) -> None:
        """TWEN has changed."""
        self._withdraw()
        self._pull(0, 0, now)
        self.sda.override_value(self.registers.TWEN.value, 0, now)
        self.scl.override_value(self.registers.TWEN.value, 0, now)
        self.is_busy.value = 0

    @compiled
    def is_free(self) -> int:
        return not (self.is_busy.value or self.step.value) and self.sda.level.value & self.scl.level.value

    @compiled
    def proceed(self, was_waiting: int, now: int) -> None:
        """TWCR has been written, and TWINT is clear. `was_waiting` if it was set before."""
        registers = self.registers
        if self.making.value:
            if was_waiting:
                wanted = NEXT_START if registers.TWSTA.value else BYTE
                self.making.value = STOP if registers.TWSTO.value else wanted
                self._next(SET_DATA, 1, now)
            return
        if registers.TWSTO.value:
            # A slave sends no STOP. It only lets go.
            registers.TWSTO.value = 0
            self._withdraw()
            self._pull(0, 0, now)
        elif was_waiting and self.scl.is_output.value:
            self._set_data(now)
            self.step.value = RELEASE_CLOCK
            self.timer.schedule(now + SLAVE_SETUP_CYCLES)
        self._start_if_free(now)

    @compiled
    def _start_if_free(self, now: int) -> None:
        if self.registers.TWSTA.value and not self.registers.TWINT.flag.value and self.is_free():
            self._next(BEGIN_START, 2, now)

    # The timer

    @compiled
    def _take_step(self, now: int) -> None:
        step = self.step.value
        self.step.value = NO_STEP
        if step == SET_DATA:
            self._set_data(now)
            self._next(RELEASE_CLOCK, 1, now)
        elif step == RELEASE_CLOCK:
            self.scl.override_direction(1, 0, now)
        elif step == BEGIN_START:
            if self.registers.TWSTA.value:
                self.making.value = FIRST_START
                self._make_start(now)
        elif step == END_START or self.making.value == BYTE:
            self.scl.override_direction(1, 1, now)
        elif self.making.value == STOP:
            self.sda.override_direction(1, 0, now)
        else:
            self._make_start(now)

    @compiled
    def _make_start(self, now: int) -> None:
        self._next(END_START, 2, now)
        self.sda.override_direction(1, 1, now)

    @compiled
    def _set_data(self, now: int) -> None:
        """While SCL is low."""
        clocks = self.clocks.value
        role = self.role.value
        if self.making.value > BYTE:
            is_low = self.making.value == STOP
        elif clocks < DATA_BITS:
            is_low = role == SENDING and not self.registers.TWDR.value << clocks & 0x80
        else:
            is_low = role != SENDING and self.acks.value != 0
        self.sda.override_direction(1, is_low, now)

    # The lines

    @compiled
    def _sda_changed(self, level: int, now: int) -> None:
        """While SCL is high, a fall is a START and a rise is a STOP."""
        registers = self.registers
        if not (registers.TWEN.value and self.scl.level.value):
            return
        self.is_busy.value = not level
        making = self.making.value
        role = self.role.value
        takes_part = role > LISTENING or (role == LISTENING and registers.TWEA.value)
        if making == BYTE or (not making and takes_part and self.clocks.value > 1):
            self._withdraw()
            registers.show(codes.BUS_ERROR)
            return
        if making == STOP and level:
            registers.TWSTO.value = 0
            self._withdraw()
        elif not making and role == RECEIVING:
            registers.show(codes.SLAVE_STOPPED)
        self.role.value = APART if level else LISTENING
        self.clocks.value = 0
        self.is_address.value = 1
        self._start_if_free(now)

    @compiled
    def _scl_changed(self, level: int, now: int) -> None:
        if not self.registers.TWEN.value:
            return
        if level:
            self._clock_rose(now)
        else:
            self._clock_fell(now)

    @compiled
    def _clock_rose(self, now: int) -> None:
        making = self.making.value
        level = self.sda.level.value
        if making:
            self._next(END_HIGH, 2, now)
        else:
            self._start_if_free(now)
        if making > BYTE or not (making or self.role.value):
            return
        self.clocks.value += 1
        is_data = self.clocks.value <= DATA_BITS
        if is_data:
            self.byte.value = self.byte.value << 1 | level
        else:
            self.was_acked.value = not level
        is_its_bit = self.role.value == (SENDING if is_data else RECEIVING)
        if making and is_its_bit and not (level or self.sda.is_output.value):
            # It clocks the byte to its end, and listens in case the winner is calling it.
            self.has_lost.value = 1
            self.role.value = LISTENING if self.is_address.value else APART

    @compiled
    def _clock_fell(self, now: int) -> None:
        registers = self.registers
        making = self.making.value
        if making or self.step.value == BEGIN_START:
            # Whoever pulled it, the low time counts from here.
            self.step.value = NO_STEP
            self.timer.schedule(NEVER)
        if making == STOP:
            # Another master goes on, so the bus is its.
            registers.TWSTO.value = 0
            self._withdraw()
            self._pull(0, 0, now)
        elif making > BYTE:
            self.role.value = SENDING
            self.clocks.value = 0
            self.is_address.value = 1
            registers.show(codes.START if making == FIRST_START else codes.REPEATED_START)
        elif making or self.role.value:
            self._end_bit(now)
        is_waiting = registers.TWINT.flag.value and registers.TWS.value != codes.BUS_ERROR
        if self.making.value or is_waiting:
            self.scl.override_direction(1, 1, now)

    # Bytes

    @compiled
    def _end_bit(self, now: int) -> None:
        if self.clocks.value == BYTE_CLOCKS:
            self._end_byte()
            return
        if self.clocks.value == DATA_BITS:
            self.acks.value = self._accepts()
        if self.making.value:
            self._next(SET_DATA, 1, now)
        else:
            self._set_data(now)

    @compiled
    def _accepts(self) -> int:
        registers = self.registers
        byte = self.byte.value
        if self.role.value != LISTENING:
            return self.role.value == RECEIVING and registers.TWEA.value
        self.is_general.value = byte == 0 and registers.TWGCE.value
        differences = (byte ^ registers.TWAR.value) & ~registers.TWAMR.value
        return registers.TWEA.value and (self.is_general.value or differences >> 1 == 0)

    @compiled
    def _end_byte(self) -> None:
        if self.has_lost.value:
            self.making.value = NOTHING
        status = self._master_status() if self.making.value else self._slave_status()
        self.clocks.value = 0
        self.is_address.value = 0
        self.has_lost.value = 0
        if status != codes.IDLE:
            self.registers.TWDR.value = self.byte.value
            self.registers.show(status)

    @compiled
    def _master_status(self) -> int:
        if not self.is_address.value:
            status = codes.DATA_SENT_ACK if self.role.value == SENDING else codes.DATA_READ_ACK
        elif self.byte.value & 1:
            self.role.value = RECEIVING
            status = codes.READ_ADDRESS_ACK
        else:
            status = codes.WRITE_ADDRESS_ACK
        return status if self.was_acked.value else status + NACK

    @compiled
    def _slave_status(self) -> int:
        role = self.role.value
        general = codes.GENERAL_CALL * self.is_general.value
        self.role.value = APART
        if role == SENDING:
            if not self.was_acked.value:
                return codes.SLAVE_SENT_ACK + NACK
            if not self.registers.TWEA.value:
                return codes.SLAVE_SENT_LAST
            self.role.value = SENDING
            return codes.SLAVE_SENT_ACK
        if role == RECEIVING:
            if not self.acks.value:
                return codes.SLAVE_RECEIVED_ACK + general + NACK
            self.role.value = RECEIVING
            return codes.SLAVE_RECEIVED_ACK + general
        if role == LISTENING and self.acks.value:
            self.role.value = SENDING if self.byte.value & 1 else RECEIVING
            status = codes.ADDRESSED_TO_SEND if self.byte.value & 1 else codes.ADDRESSED_TO_RECEIVE + general
            return status + codes.AFTER_LOSING * self.has_lost.value
        return codes.ARBITRATION_LOST if self.has_lost.value else codes.IDLE
