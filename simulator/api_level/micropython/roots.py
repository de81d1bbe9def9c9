"""Lets the garbage collector see the pointers that C code holds.

On a chip it finds them in the registers and on the stack. WebAssembly's locals are out of its sight, so the
interpreter as it is published frees objects that are in use. Here each function that may lead to a collection
also writes its 32-bit locals and call results to a second stack, in memory, which the collector scans.
"""

from itertools import pairwise

from simulator.wasm import code
from simulator.wasm.code import CALL, CALL_INDIRECT, CONSTANT, I32, LOCAL_GET, Binary, Function, instruction


def expose_roots(binary: Binary, *, scanner: int, scan: int, vm: int, top_at: int, bottom: int) -> None:
    """The function `scanner` calls `scan(address, words)` for the C stack.

    The second stack grows up from `bottom`, and the word at `top_at` holds its top.
    A result stays there although its local is used again, as C may keep only a pointer into the object.
    The function `vm` is spared that, since it runs for long and would keep what the program has deleted.
    """
    top = instruction(CONSTANT, top_at) + instruction(code.LOAD, 0)
    words = top + instruction(CONSTANT, bottom) + code.SUBTRACT + instruction(CONSTANT, 2) + code.SHIFT_RIGHT
    own = binary.functions[scanner]
    own.code = instruction(CONSTANT, bottom) + words + instruction(CALL, scan) + own.code

    bodies = {index: function.instructions() for index, function in binary.functions.items()}
    collecting = _leading_to(scanner, bodies)
    for index in collecting - {scanner}:
        unsaved = (code.DROP, code.LOCAL_SET, code.LOCAL_TEE) if index == vm else (code.DROP,)
        _mirror(binary, binary.functions[index], bodies[index], collecting, top_at, unsaved)


def _leading_to(goal: int, bodies: dict[int, list[bytes]]) -> set[int]:
    called = {
        index: {code.operand(each) for each in body if each[0] == CALL} for index, body in bodies.items()
    }
    found = {goal} | {
        index for index, body in bodies.items() if any(each[0] == CALL_INDIRECT for each in body)
    }
    while more := {index for index in bodies if index not in found and not found.isdisjoint(called[index])}:
        found |= more
    return found


def _mirror(
    binary: Binary,
    function: Function,
    body: list[bytes],
    collecting: set[int],
    top_at: int,
    unsaved: tuple[int, ...],
) -> None:
    """The top is set before each call, so neither a return nor an exception need restore it.

    A result gets no slot of its own if one of `unsaved` takes it.
    """
    kinds = [*function.parameters, *(kind for count, kind in function.locals for _ in range(count))]
    base, end, result = range(len(kinds), len(kinds) + 3)
    function.locals.append((3, I32))

    def save(local: int, slot: int) -> bytes:
        return (
            instruction(LOCAL_GET, base) + instruction(LOCAL_GET, local) + instruction(code.STORE, 4 * slot)
        )

    saves = {local: save(local, local) for local, kind in enumerate(kinds) if kind == I32}
    set_top = instruction(CONSTANT, top_at) + instruction(LOCAL_GET, end) + instruction(code.STORE, 0)
    new = [save(local, len(kinds) + local) for local, kind in enumerate(function.parameters) if kind == I32]
    slots = len(kinds) + len(function.parameters)
    for each, following in pairwise([*body, b""]):
        opcode = each[0]
        if opcode == CALL_INDIRECT or (opcode == CALL and code.operand(each) in collecting):
            new += set_top, each
            kind = code.operand(each) if opcode == CALL_INDIRECT else binary.type_of[code.operand(each)]
            if binary.types[kind][1] == bytes([I32]) and following[0] not in unsaved:
                new += instruction(code.LOCAL_TEE, result), save(result, slots)
                slots += 1
        elif opcode in (code.LOCAL_SET, code.LOCAL_TEE):
            new += each, saves.get(code.operand(each), b"")
        else:
            new.append(each)
    entry = instruction(CONSTANT, top_at) + instruction(code.LOAD, 0) + instruction(code.LOCAL_TEE, base)
    entry += instruction(CONSTANT, 4 * slots) + code.ADD + instruction(code.LOCAL_SET, end)
    function.code = entry + b"".join(new)
