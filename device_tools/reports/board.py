"""Puts a board's facts into a few lines, for a person or a model."""

from simulator.boards.catalog import Board, BoardPin

_RUNS = {"avr": "sketches", "sketch": "sketches", "micropython": "MicroPython"}


def a_board(board: Board) -> str:
    """Its title, with the article."""
    return f"{'an' if board.title[0] in 'AEIOU' else 'a'} {board.title}"


def summarize(board: Board) -> str:
    runs = " and ".join(_RUNS[engine] for engine in board.engines)
    return (
        f"{board.title} ({board.name}, {board.fqbn}): "
        f"{board.mcu} at {board.clock_hz / 1e6:g} MHz and {board.volts:g} V. "
        + (f"Simulated for {runs}, as {board.part_types[0]}." if runs else "Not simulated.")
    )


def describe(board: Board) -> str:
    lines = [
        summarize(board),
        f"Flash for the sketch: {board.flash_bytes} bytes. RAM: {board.ram_bytes} bytes. "
        f"EEPROM: {board.eeprom_bytes} bytes.",
        "Pins, with the chip's name and what each does beside digital input and output:",
        *map(_pin, board.pins),
    ]
    if any(pin.gpio is not None for pin in board.pins):
        lines.append("Every pin has interrupts, and every output has PWM. No pin takes 5 V.")
    if board.upload.esp:
        lines.append(
            "Prefer ADC1, since WiFi takes ADC2. A strapping pin's level decides how the chip boots."
        )
    return "\n".join(lines)


def _pin(pin: BoardPin) -> str:
    name = pin.name if pin.name == pin.chip_pin else f"{pin.name} ({pin.chip_pin})"
    return f"{name} {', '.join(pin.roles)}".rstrip()
