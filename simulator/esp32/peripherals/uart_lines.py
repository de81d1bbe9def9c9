"""A UART's bits on its pins. They are made and read only where the circuit has something wired."""

from typing import TYPE_CHECKING

from simulator.cpu32.timeline import NEVER
from simulator.esp32.peripherals.gpio_matrix import matrix_of
from simulator.wasm.marking import compiled

if TYPE_CHECKING:
    from simulator.esp32.peripherals.uart import Uart

# CONF0
PARITY_ODD, PARITY_EN = 1, 2
_SW_RTS_BIT, _RXD_INV_BIT, _TXD_INV_BIT, _RTS_INV_BIT = 6, 19, 22, 23
# Interrupts
PARITY_ERR, FRM_ERR, BRK_DET = 1 << 2, 1 << 3, 1 << 7


class UartLines:
    def __init__(self, uart: "Uart", signal: int) -> None:
        """RTS is the signal after TXD."""
        self._uart, self._signal = uart, signal
        memory = uart.machine.memory
        self._is_tx_wired, self._is_rx_wired = memory.cell(), memory.cell()
        self._tx_bits, self._tx_began, self._tx_count = uart.state(1), uart.state(), uart.state()
        self._rx_bits, self._rx_began, self._rx_count = uart.state(), uart.state(), uart.state()
        self._next_bit, self._next_sample = uart.event(self._send_bit), uart.event(self._sample)

    def connect(self) -> None:
        matrix = self._matrix = matrix_of(self._uart.soc)
        matrix.claim_output(self._signal, idle=1)
        matrix.claim_output(self._signal + 1, idle=1)
        matrix.claim_input(self._signal, idle=1, changed=self._edge)
        matrix.on_routing.append(self._rewire)

    def _rewire(self, now: int) -> None:
        is_wired, rx = self._uart.soc.listener.is_wired, self._matrix.input_pin(self._signal)
        self._is_tx_wired.value = any(map(is_wired, self._matrix.output_pins(self._signal)))
        self._is_rx_wired.value = rx is not None and is_wired(rx)

    def follow_settings(self, now: int) -> None:
        conf0 = self._uart.CONF0.value
        self._matrix.drive(self._signal + 1, (~conf0 >> _SW_RTS_BIT ^ conf0 >> _RTS_INV_BIT) & 1, now)
        if self._next_bit.due.value == NEVER:
            self._matrix.drive(self._signal, ~conf0 >> _TXD_INV_BIT & 1, now)

    @compiled
    def _frame_of(self, byte: int) -> int:
        """Its bits from the start bit to the first stop bit, with the first lowest."""
        conf0 = self._uart.CONF0.value
        length = self._uart.data_bits()
        if conf0 & PARITY_EN:
            parity = byte ^ byte >> 4
            parity ^= parity >> 2
            byte |= ((parity ^ parity >> 1 ^ conf0) & PARITY_ODD) << length
            length += 1
        return (1 << length | byte) << 1

    @compiled
    def send(self, byte: int, now: int) -> None:
        if self._is_tx_wired.value:
            self._tx_bits.value = self._frame_of(byte)
            self._tx_began.value = now
            self._tx_count.value = 0
            self._send_bit(now)

    @compiled
    def _send_bit(self, now: int) -> None:
        bits = self._tx_bits.value >> self._tx_count.value
        self._matrix.drive(self._signal, (bits ^ self._uart.CONF0.value >> _TXD_INV_BIT) & 1, now)
        self._tx_count.value += 1
        if bits > 1:
            self._next_bit.schedule(
                max(now, self._tx_began.value + self._uart.ticks_of(2 * self._tx_count.value))
            )

    @compiled
    def _level(self) -> int:
        return (self._matrix.level(self._signal) ^ self._uart.CONF0.value >> _RXD_INV_BIT) & 1

    @compiled
    def _edge(self, signal: int, level: int, now: int) -> None:
        if self._is_rx_wired.value and self._next_sample.due.value == NEVER and not self._level():
            self._rx_bits.value = 0
            self._rx_count.value = 0
            self._rx_began.value = now
            self._next_sample.schedule(now + self._uart.ticks_of(1))

    @compiled
    def _sample(self, now: int) -> None:
        count = self._rx_count.value
        level = self._level()
        if level and not count:
            return
        bits = self._rx_bits.value | level << count
        if count < self._frame_of(0).bit_length() - 1:
            self._rx_bits.value = bits
            self._rx_count.value = count + 1
            self._next_sample.schedule(max(now, self._rx_began.value + self._uart.ticks_of(2 * count + 3)))
            return
        byte = bits >> 1 & (1 << self._uart.data_bits()) - 1
        errors = PARITY_ERR if bits | 1 << count != self._frame_of(byte) else 0
        if not level:
            errors = errors | FRM_ERR if bits else BRK_DET
        self._uart.receive(byte, errors, now)
