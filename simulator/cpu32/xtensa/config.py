"""The options that a chip's maker chose for its Xtensa core. They are in each chip's `core-isa.h`."""

from dataclasses import dataclass
from functools import cached_property

from simulator.cpu32.isa import RegisterFile
from simulator.cpu32.xtensa import state

EXCM_LEVEL, DEBUG_LEVEL, NMI_LEVEL = 3, 6, 7

# Offsets from VECBASE. Each window size has an overflow vector, and then an underflow vector.
WINDOW_VECTOR_BYTES = 0x40
LEVEL_2_VECTOR, LEVEL_VECTOR_BYTES = 0x180, 0x40
KERNEL_VECTOR, USER_VECTOR, DOUBLE_VECTOR = 0x300, 0x340, 0x3C0


@dataclass(frozen=True)
class Config:
    name: str
    config_ids: tuple[int, int]
    has_salt: bool = False
    has_dfp_accelerator: bool = False
    has_vectors: bool = False
    """The S3's vector instructions and dedicated GPIO."""
    windows: int = 16
    """Groups of four address registers."""
    reset_pc: int = 0x4000_0400
    # Interrupts, a bit for each. Those of no other type follow the level of their line.
    levels: tuple[int, ...] = (0x0006_37FF, 0x0038_0000, 0x28C0_8800, 0x5300_0000, 0x8401_0000, 0, 0x4000)
    """The interrupts of each level from 1. Level 7 is the NMI."""
    software: int = 0x2000_0080
    edge: int = 0x5040_0400
    profiling: int = 0x800
    timers: tuple[int, ...] = (6, 15, 16)
    """The interrupt of each CCOMPARE register."""

    @cached_property
    def address_registers(self) -> RegisterFile:
        return RegisterFile(state.AR.offset, 4 * self.windows, window=state.WINDOWBASE)


ESP32 = Config("ESP32", (0xC2BC_FFFE, 0x1CC5_FE96), has_dfp_accelerator=True)
ESP32_S3 = Config("ESP32-S3", (0xC2F0_FFFE, 0x2309_0F1F), has_salt=True, has_vectors=True)
