"""The cache of compiled modules, and wasmtime's refusals."""

import zlib

import pytest
import wasmtime

from simulator.errors import MachineError
from simulator.wasm.config import allocating
from simulator.wasm.modules import ModuleCache, wasm_engine

ANSWER = '(module (func (export "answer") (result i32) i32.const 42))'
DAMAGES = {
    "empty": lambda content: b"",
    "cut": lambda content: content[: len(content) // 2],
    "flipped": lambda content: content[:200] + bytes([content[200] ^ 1]) + content[201:],
    "no module": lambda content: zlib.compress(b"something else"),
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_module_is_compiled_again_and_kept(damage, tmp_path, monkeypatch):
    monkeypatch.setenv("AILY_LEX_CACHE", str(tmp_path))
    modules, compiled = ModuleCache(), []

    def answer():
        module = modules.get(b"key", lambda: compiled.append(ANSWER) or ANSWER)
        store = wasmtime.Store(wasm_engine())
        return wasmtime.Instance(store, module, []).exports(store)["answer"](store)

    assert (answer(), answer(), len(compiled)) == (42, 42, 1)
    file = modules.path_for(b"key")
    file.write_bytes(DAMAGES[damage](file.read_bytes()))
    assert (answer(), answer(), len(compiled)) == (42, 42, 2)


def test_memory_that_the_system_refuses_is_a_fault_of_the_machine():
    larger_than_any_address_space = wasmtime.MemoryType(wasmtime.Limits(2**44, None), is_64=True)
    with pytest.raises(MachineError, match="memory"), allocating():
        wasmtime.Memory(wasmtime.Store(wasm_engine()), larger_than_any_address_space)


def test_an_invalid_module_is_no_fault_of_the_machine():
    with pytest.raises(wasmtime.WasmtimeError, match="type mismatch"):
        ModuleCache().get(b"invalid", lambda: "(module (func (result i32)))")
