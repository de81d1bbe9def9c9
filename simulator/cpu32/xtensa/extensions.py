"""Espressif's own instructions: those of context switches and dedicated GPIO. The rest are refused."""

from collections.abc import Callable
from functools import partial

from simulator.cpu32.isa import Register
from simulator.cpu32.values import Value
from simulator.cpu32.xtensa import units
from simulator.cpu32.xtensa.instruction import Instruction, Opcode, gives
from simulator.cpu32.xtensa.state import GPIO_OUT, QR, VECTOR_UNIT
from simulator.cpu32.xtensa.units import Units

_vector = partial(Opcode, coprocessor=VECTOR_UNIT)
_VECTOR_WORDS = 4


def _refused(name: str, pattern: str, feature: int) -> Opcode:
    return Opcode(name, pattern, lambda i: i.cpu.trap(Units.refuse, feature))


def _words(i: Instruction, letter: str) -> list[Register]:
    return [QR[i.field(letter) * _VECTOR_WORDS + word] for word in range(_VECTOR_WORDS)]


def _addresses(i: Instruction) -> list[Value]:
    first = i.cpu.keep(i.s + (i.field("i", signed=True) << 4) & -16)
    return [first + 4 * word for word in range(_VECTOR_WORDS)]


def _set_vector(i: Instruction, values: list[Value]) -> None:
    for word, each in zip(_words(i, "q"), values, strict=True):
        i.cpu[word] = each


def _st_qr(i: Instruction) -> None:
    for address, word in zip(_addresses(i), _words(i, "q"), strict=True):
        i.store(address, i.cpu[word])


def _gpio(name: str, pattern: str, change: Callable[[Instruction, Value], Value]) -> Opcode:
    return Opcode(name, pattern, lambda i: i.cpu.call(Units.set_gpio, change(i, i.cpu[GPIO_OUT]) & 0xFF))


VECTORS = [
    _vector("ld.qr", "11qq D q010 i s 4", lambda i: _set_vector(i, [i.cpu.load(at) for at in _addresses(i)])),
    _vector("st.qr", "11qq D q110 i s 4", _st_qr),
    _vector(
        "mv.qr", "10qq F q000 pp00 00p0 4", lambda i: _set_vector(i, [i.cpu[each] for each in _words(i, "p")])
    ),
    _gpio("ee.wr_mask_gpio_out", "7 2 4 s t 4", lambda i, levels: levels & ~i.s | i.t & i.s),
    _gpio("ee.set_bit_gpio_out", "7 5 4 i i 4", lambda i, levels: levels | i.field("i")),
    _gpio("ee.clr_bit_gpio_out", "7 6 4 i i 4", lambda i, levels: levels & ~i.field("i")),
    gives("ee.get_gpio_in", "6 5 0 8 t 4", lambda i: i.cpu.call(Units.get_gpio)),
    _refused("ee.*", "i i i i i 4", units.VECTORS),
    _refused("ee.*", "i 011i i i i 0", units.VECTORS),
    _refused("ee.*", "i i i i i i i 111i", units.VECTORS),
]
DFP_ACCELERATOR = [
    _refused("f64*", "i 111i i i i 0", units.DFP),
    _refused("f64*", "111i B i i i 0", units.DFP),
    _refused("rf64r, wf64r", "0 B 11ii i i 0", units.DFP),
]
