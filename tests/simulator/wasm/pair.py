"""Runs one function both as Python and as WebAssembly, each on a memory of its own."""

import runpy
import textwrap

import wasmtime

from simulator.wasm.compiler import Compiler
from simulator.wasm.modules import wasm_engine
from simulator.wasm.sandbox import Sandbox

TRAP = "trap"
PROGRAM = """
from simulator.wasm.marking import compiled

def unmarked(a) -> int:
    return a

class Program:
    def __init__(self, memory):
        self.wide, self.other, self.byte = memory.cell(), memory.cell(), memory.cell(size=1)
        self.field, self.count = self.byte.bits(2, 3), memory.cell(size=2)
        self.words, self.longs = memory.array(8, 2), memory.array(4)
        self.cells, self.functions = [self.wide, self.byte], [self.tick, self.mix]
        self.absent = None

    @compiled
    def tick(self, a) -> int:
        self.count.value += 1
        self.words[1] ^= a
        return self.count.value & 3

    @compiled
    def mix(self, a) -> int:
        self.byte.value = self.byte.value * 5 + a
        return self.byte.value - 100

    @compiled
    def inlined(self, b, a) -> int:
        return self.tick(a) + a - (b & a)

    @compiled
    def nothing(self, a=0) -> None:
        self.other.value = a

    @compiled
    def run(self, a, b) -> int:
"""


class Pair:
    """`body` is that of `Program.run`. Raises TypeError if the compiler refuses it."""

    def __init__(self, file, body):
        file.write_text(PROGRAM + textwrap.indent(body, " " * 8) + "\n")
        program = runpy.run_path(str(file))["Program"]
        self._wasm, self._python, compiler = Sandbox(1), Sandbox(1), Compiler()
        self._run = program(self._python.memory).run
        name = compiler.name_of(program(self._wasm.memory).run)
        text = f'(module (import "" "m" (memory 1 1)) (export "run" (func {name})) {compiler.text()})'
        store = self._wasm.store
        instance = wasmtime.Instance(store, wasmtime.Module(wasm_engine(), text), [self._wasm.linear])
        self._compiled = instance.exports(store)["run"]

    def agreed(self, a, b):
        """The result, or TRAP. Python must give the same result and memory, unless the call traps."""
        memory, expected = self._wasm.memory.view, self._python.memory.view
        try:
            result = self._compiled(self._wasm.store, a, b)
        except wasmtime.Trap:
            memory[:] = expected
            return TRAP
        assert result == self._run(a, b), (a, b)
        assert bytes(memory) == bytes(expected), (a, b)
        return result
