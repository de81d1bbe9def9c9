"""Turns the tables of a chip that numbers its pins into a board's pins."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from simulator.boards.board import BoardPin

_ROLES = {
    "SDA": "I2C SDA",
    "SCL": "I2C SCL",
    "SCK": "SPI SCK",
    "MOSI": "SPI MOSI",
    "MISO": "SPI MISO",
    "SS": "SPI SS",
    "TX": "UART0 TX",
    "RX": "UART0 RX",
    "LED": "LED",
    "RGB_LED": "RGB LED",
}


def numbered_pins(
    prefix: str,
    numbers: Iterable[int],
    defaults: Mapping[str, int],
    *,
    adc: Mapping[int, Sequence[int]],
    touch: Mapping[int, int] | None = None,
    dac: Sequence[int] = (),
    input_only: Collection[int] = (),
    flash: Collection[int] = (),
    strapping: Collection[int] = (),
) -> tuple[BoardPin, ...]:
    """`adc` has each unit's GPIOs in the order of its channels, and `touch` each GPIO's channel."""
    channels = {gpio: (unit, channel) for unit, gpios in adc.items() for channel, gpio in enumerate(gpios)}
    pins = []
    for number in numbers:
        analog, pad = channels.get(number), (touch or {}).get(number)
        output = dac.index(number) + 1 if number in dac else None
        roles = (
            "wired to the flash: do not use" if number in flash else "",
            "input only" if number in input_only else "",
            f"analog input ADC{analog[0]} channel {analog[1]}" if analog else "",
            f"touch T{pad}" if pad is not None else "",
            f"DAC{output}" if output else "",
            *(_ROLES[name] for name, gpio in defaults.items() if gpio == number),
            "strapping" if number in strapping else "",
        )
        pins.append(
            BoardPin(
                f"{prefix}{number}",
                f"GPIO{number}",
                tuple(filter(None, roles)),
                gpio=number,
                is_input_only=number in input_only,
                is_flash=number in flash,
                is_strapping=number in strapping,
                adc=analog,
                touch=pad,
                dac=output,
            )
        )
    return tuple(pins)


def numbered_aliases(pins: Sequence[BoardPin], labels: Mapping[str, int]) -> dict[str, str]:
    """Each way to write a pin's number, and the `labels` that are printed on boards."""
    names = {pin.gpio: pin.name for pin in pins}
    spelled = {f"{way}{gpio}": name for gpio, name in names.items() for way in ("", "D", "IO", "GP", "GPIO")}
    return spelled | {label: names[gpio] for label, gpio in labels.items()}
