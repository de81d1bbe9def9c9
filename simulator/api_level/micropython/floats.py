"""Gives the interpreter, which is built for doubles, the single-precision floats of the chips' builds.

A float stays a double in memory, and each value that is loaded or computed is rounded to single precision.
The C library and the conversions to and from text keep their precision inside, and their results are rounded.
"""

from simulator.wasm import code
from simulator.wasm.code import CALL, CALL_INDIRECT, CONSTANT, Binary, instruction

_ROUND = bytes([0xB6, 0xBB])
"""f32.demote_f64 and f64.promote_f32."""
_F64, _F64_LOAD, _F64_CONSTANT, _I64_CONSTANT = 0x7C, 0x2B, 0x44, 0x42
_GIVE_DOUBLES = {_F64_LOAD, _F64_CONSTANT, *range(0x9F, 0xA4), *range(0xB7, 0xBB)}
"""Also the square root, the four operations, and the conversions from integers."""
_FORMAT_FLOAT, _RANDOM, _UNIFORM, _FIRST_OF_C_LIBRARY = 334, 1142, 1143, 1392
_MOST_DIGITS, _SAFE_DIGITS = 9, 6
"""MAX_MANTISSA_DIGITS and SAFE_MANTISSA_DIGITS of py/formatfloat.c, which are 19 and 16 for doubles."""


def use_single_precision(module: Binary) -> None:
    _shorten_texts(module)
    # A random double from 1 to 2 keeps 23 bits of its fraction, or random() could round up to 1.0.
    as_double = bytes.fromhex("84 bf")
    clear_low_bits = bytes([_I64_CONSTANT]) + code.number(-(2**29)) + b"\x83"
    for index in (_RANDOM, _UNIFORM):
        module.replace(index, as_double, as_double[:1] + clear_low_bits + as_double[1:])
    for index, function in module.functions.items():
        if index < _FIRST_OF_C_LIBRARY and index != _FORMAT_FLOAT:
            function.code = b"".join(
                each + _ROUND if _gives_double(module, each) else each for each in function.instructions()
            )


def _gives_double(module: Binary, encoded: bytes) -> bool:
    if encoded[0] not in (CALL, CALL_INDIRECT):
        return encoded[0] in _GIVE_DOUBLES
    kind = module.type_of[code.operand(encoded)] if encoded[0] == CALL else code.operand(encoded)
    return module.types[kind][1] == bytes([_F64])


def _shorten_texts(module: Binary) -> None:
    """The formatter adds digits until the parser, whose result is now rounded, gives the same number back."""
    module.replace(_FORMAT_FLOAT, bytes.fromhex("4113"), instruction(CONSTANT, _MOST_DIGITS), times=4)
    module.replace(_FORMAT_FLOAT, bytes.fromhex("416d 6a"), instruction(CONSTANT, -_MOST_DIGITS) + code.ADD)
    digits, safe = bytes.fromhex("2005"), bytes.fromhex("4110")
    module.replace(_FORMAT_FLOAT, digits + safe, digits + instruction(CONSTANT, _SAFE_DIGITS), times=2)
