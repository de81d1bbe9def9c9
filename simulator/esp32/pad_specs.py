"""Each chip's pads and GPIO matrix, from the datasheets' pin tables and ESP-IDF's register headers."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

# IO_MUX_GPIOn
MCU_OE, SLP_SEL, MCU_WPD, MCU_WPU, MCU_IE = 1, 1 << 1, 1 << 2, 1 << 3, 1 << 4
FUN_WPD, FUN_WPU, FUN_IE, FUN_DRV_20_MA = 1 << 7, 1 << 8, 1 << 9, 2 << 10
MCU_SEL_SHIFT = 12


@dataclass(frozen=True)
class PadSpec:
    mux_offsets: Mapping[int, int]
    """By GPIO number, for each pad that exists."""
    gpio_function: int
    """The IO MUX function that joins a pad to the matrix."""
    other_function_0: Collection[int]
    """The pads whose function 0 is not GPIO too."""
    direct_outputs: Mapping[tuple[int, int], int]
    direct_inputs: Mapping[tuple[int, int], int]
    """Both give the signal that a pad and an IO MUX function carry past the matrix."""
    inputs_at_reset: Collection[int]
    pull_ups_at_reset: Collection[int]
    pull_downs_at_reset: Collection[int]
    flash_pads: Collection[int]
    """Its clock, select and two data lines. Only quad modes need the other two."""
    straps: Sequence[int | None]
    """The pad behind each bit of GPIO_STRAP, from the lowest."""
    input_only: Collection[int] = ()
    signals: int = 256
    """As an output's number, this count stands for GPIO_OUT."""
    last_flash_signal: int = 5
    constant_low: int = 0x30
    constant_high: int = 0x38
    """Both are values of FUNCn_IN_SEL."""
    PIN: int = 0x74
    FUNC_IN_SEL_CFG: int = 0x154
    FUNC_OUT_SEL_CFG: int = 0x554

    @property
    def count(self) -> int:
        return max(self.mux_offsets) + 1

    def mux_at_reset(self, pad: int) -> int:
        return (
            FUN_DRV_20_MA
            | FUN_IE * (pad in self.inputs_at_reset)
            | FUN_WPU * (pad in self.pull_ups_at_reset)
            | FUN_WPD * (pad in self.pull_downs_at_reset)
        )


def _function(function: int, signals: Mapping[int, int]) -> dict[tuple[int, int], int]:
    return {(pad, function): signal for pad, signal in signals.items()}


def _in_order(pads: Collection[int]) -> dict[int, int]:
    return {pad: 4 + 4 * pad for pad in pads}


_ESP32_MUX_ORDER = (
    *(36, 37, 38, 39, 34, 35, 32, 33, 25, 26, 27, 14, 12, 13, 15, 2, 0, 4),
    *(16, 17, 9, 10, 11, 6, 7, 8, 5, 18, 19, 20, 21, 22, 3, 1, 23),
)
# CLK, Q, D, CS0, HD and WP of each general-purpose SPI.
_HSPI = _function(1, {14: 8, 12: 9, 13: 10, 15: 11, 4: 12, 2: 13})
_VSPI = _function(1, {18: 63, 19: 64, 23: 65, 5: 68, 21: 66, 22: 67})
_C3_FSPI = _function(2, {6: 63, 2: 64, 7: 65, 10: 68, 4: 66, 5: 67})
_S3_FSPI = {
    **_function(4, {12: 101, 13: 102, 11: 103, 10: 110, 9: 104, 14: 105}),
    **_function(2, {36: 101, 37: 102, 35: 103, 34: 110, 33: 104, 38: 105}),
}

# The other direct signals are the UARTs': TXD and RTS out, RXD and CTS in.
PAD_SPECS = {
    "esp32": PadSpec(
        mux_offsets={pad: 4 + 4 * position for position, pad in enumerate(_ESP32_MUX_ORDER)},
        gpio_function=2,
        other_function_0=(1, 3, *range(6, 16)),
        direct_outputs={(1, 0): 14, (22, 3): 15, **_function(4, {10: 17, 11: 18, 17: 198, 7: 199})}
        | _HSPI
        | _VSPI,
        direct_inputs={(3, 0): 14, (19, 3): 15, **_function(4, {9: 17, 6: 18, 16: 198, 8: 199})}
        | _HSPI
        | _VSPI,
        inputs_at_reset=range(24),
        pull_ups_at_reset=(0, 1, 3, *range(5, 12), 14, 15),
        pull_downs_at_reset=(2, 4, 12, 13),
        flash_pads=(6, 7, 8, 11),
        straps=(5, 15, 4, 2, 0, 12),
        input_only=range(34, 40),
        PIN=0x88,
        FUNC_IN_SEL_CFG=0x130,
        FUNC_OUT_SEL_CFG=0x530,
    ),
    "esp32c3": PadSpec(
        mux_offsets=_in_order(range(22)),
        gpio_function=1,
        other_function_0=(*range(4, 8), *range(12, 18), 20, 21),
        direct_outputs={(21, 0): 6} | _C3_FSPI,
        direct_inputs={(20, 0): 6} | _C3_FSPI,
        inputs_at_reset=(*range(2, 11), *range(12, 18), 20, 21),
        pull_ups_at_reset=(6, 9, *range(12, 18), 20, 21),
        pull_downs_at_reset=(),
        flash_pads=range(14, 18),
        straps=(2, None, 8, 9),
        signals=128,
        constant_low=0x1F,
        constant_high=0x1E,
    ),
    "esp32s3": PadSpec(
        mux_offsets=_in_order((*range(22), *range(26, 49))),
        gpio_function=1,
        other_function_0=(*range(26, 33), *range(39, 45), 47, 48),
        direct_outputs={(43, 0): 12, **_function(2, {15: 13, 17: 15, 19: 16})} | _S3_FSPI,
        direct_inputs={(44, 0): 12, **_function(2, {16: 13, 18: 15, 20: 16})} | _S3_FSPI,
        inputs_at_reset=(*range(4), *range(9, 15), 17, 18, *range(26, 49)),
        pull_ups_at_reset=(0, *range(26, 33), 39, 43, 44),
        pull_downs_at_reset=(45, 46),
        flash_pads=range(29, 33),
        straps=(None, None, 46, 0, 45, 3),
        constant_low=0x3C,
    ),
}
"""By `Board.mcu`."""
