"""The UARTs, the USB serial port, and the console that joins two of them."""

import pytest

from simulator.engine import Drive
from simulator.errors import NotSimulated
from tests.simulator.esp32.pin_rig import PinRig
from tests.simulator.esp32.rig import BOARDS, Esp32Rig

UART0, USB = 0x60000000, 0x60043000
UART1 = 0x60010000
U1_SIGNAL = {"esp32": 17, "esp32-c3": 9, "esp32-s3": 15}
RX_FULL, PARITY_ERROR, FRAME_ERROR, OVERFLOW, TIMEOUT, TX_DONE = 1, 4, 8, 16, 1 << 8, 1 << 14


def at_100k_baud(rig, uart):
    """The first ESP32 counts APB, and the others half of the crystal."""
    rig.write(uart + 0x14, 800 if rig.soc.chip.name == "esp32" else 200)
    return rig


def send(rig, port, data):
    for byte in data:
        rig.write(port, byte)
    if port == USB:
        rig.write(USB + 4, 1)


def received(rig, uart):
    return bytes(rig.read(uart) for _ in range(rig.read(uart + 0x1C) & 0xFF))


@pytest.mark.parametrize("board", BOARDS)
def test_bytes_leave_at_the_baud_rate(board):
    rig = at_100k_baud(Esp32Rig(board), UART0)
    send(rig, UART0, b"abc")
    assert (rig.run_us(299).serial, rig.engine.unsent_bytes) == (b"ab", 1)
    assert not rig.read(UART0 + 4) & TX_DONE
    assert (rig.run_us(2).serial, rig.engine.unsent_bytes) == (b"abc", 0)
    assert rig.read(UART0 + 4) & TX_DONE


def test_input_interrupts_after_a_silence_and_overflows_a_fifo_that_nobody_reads():
    rig = at_100k_baud(Esp32Rig("esp32-c3"), UART0).run_us(1)
    rig.write(UART0 + 0x24, 1 << 21 | 120)
    rig.write(UART0 + 0x0C, RX_FULL | TIMEOUT)
    rig.engine.write_serial(b"hi")
    assert not rig.run_us(250).is_asking("UART0")
    assert rig.run_us(100).is_asking("UART0")
    assert received(rig, UART0) == b"hi"
    rig.engine.write_serial(bytes(range(130)))
    assert rig.run_ms(14).read(UART0 + 4) & OVERFLOW
    assert received(rig, UART0) == bytes(range(128))


class WiredRig(PinRig):
    def is_wired(self, pin):
        return True


@pytest.mark.parametrize("board", BOARDS)
def test_a_uart_puts_its_bits_on_a_pin(board):
    rig = at_100k_baud(WiredRig(board), UART1)
    rig.route_out(4, U1_SIGNAL[board])
    rig.write(UART1 + 0x20, rig.read(UART1 + 0x20) | 2)  # Even parity.
    send(rig.run_us(100), UART1, b"\x0e")
    changes = [(at_ns // 1000, drive) for at_ns, drive in rig.run_us(200).trace["GPIO4"] if at_ns]
    assert changes == [(100, Drive.LOW), (120, Drive.HIGH), (150, Drive.LOW), (190, Drive.HIGH)]
    assert rig.serial == b""


@pytest.mark.parametrize(
    ("bits", "errors"), [("01000001001", 0), ("01000001011", PARITY_ERROR), ("01000001000", FRAME_ERROR)]
)
def test_a_uart_reads_a_frame_from_a_pin(bits, errors):
    rig = at_100k_baud(WiredRig("esp32"), UART1)
    rig.hold("GPIO5", 3.3)
    rig.route_in(5, U1_SIGNAL["esp32"])
    rig.write(UART1 + 0x20, rig.read(UART1 + 0x20) | 2)
    for bit in "1" + bits + "1":
        rig.hold("GPIO5", 3.3 * int(bit))
        rig.run_us(10)
    assert (received(rig, UART1), rig.read(UART1 + 4) & (PARITY_ERROR | FRAME_ERROR)) == (b"A", errors)


def test_flow_control_is_refused_by_name():
    with pytest.raises(NotSimulated, match="UART1 with CTS"):
        Esp32Rig().write(UART1 + 0x20, 1 << 15)


@pytest.mark.parametrize("usb_after_us", [0, 250, 2000])
def test_text_on_both_ports_is_shown_once(usb_after_us):
    rig = at_100k_baud(Esp32Rig(), UART0)
    for line in (b"one\r\n", b"one\r\n", b">>> "):
        send(rig, UART0, line)
        send(rig.run_us(usb_after_us), USB, line)
        rig.run_ms(1)
    assert rig.run_ms(50).serial == b"one\r\none\r\n>>> "


def test_text_that_one_port_has_shown_is_not_unsent_on_the_other():
    rig = at_100k_baud(Esp32Rig(), UART0)
    send(rig, UART0, b"first\nsecond\n")
    send(rig, USB, b"first\nsec")
    assert (rig.run_us(250).serial, rig.engine.unsent_bytes) == (b"first\nsec", 4)


def test_other_text_on_the_two_ports_is_shown_whole():
    rig = at_100k_baud(Esp32Rig(), UART0)
    send(rig, UART0, b"value 1\n")
    send(rig.run_ms(1), USB, b"value 2\n")
    send(rig.run_ms(1), UART0, b"val")
    send(rig.run_ms(100), USB, b"value 1\n")
    assert rig.run_ms(1).serial == b"value 1\nvalue 2\nvalvalue 1\n"


def test_input_goes_to_the_usb_port_when_firmware_listens_there():
    rig = Esp32Rig().run_us(1)
    rig.write(USB + 0x10, 4)
    rig.write(0x600C2000 + 4 * 26, 5)
    rig.engine.write_serial(bytes(range(70)))
    packets = []
    for _ in range(2):
        assert rig.run_ms(3).is_asking("USB_DEVICE")
        rig.write(USB + 0x14, 4)
        packets.append(bytearray())
        while rig.read(USB + 4) & 4:
            packets[-1].append(rig.read(USB))
    assert (packets, received(rig, UART0)) == ([bytes(range(64)), bytes(range(64, 70))], b"")
