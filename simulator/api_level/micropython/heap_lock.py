"""Decides who may allocate while the heap is locked, as it is in a hard interrupt's handler.

The stubs may, since they stand for C code that needs no heap. `_host.need_heap` marks those that do need it.
"""

from simulator.api_level.micropython.frames import code_states, instruction_of, names_of, text_at, values_of
from simulator.api_level.micropython.frozen import FOLDER
from simulator.api_level.micropython.interpreter import Interpreter

_PYTHON_ON_A_CHIP = tuple(f"/{FOLDER}/{name}" for name in ("asyncio/", "dht.py", "ds18x20.py", "umqtt/"))
_CALLS = range(0x34, 0x38)
"""MP_BC_CALL_FUNCTION to MP_BC_CALL_METHOD_VAR_KW."""


class HeapLock:
    def __init__(self, interpreter: Interpreter) -> None:
        self.static_classes: set[int] = set()
        """The addresses of those whose objects a chip keeps in flash, so that making one needs no heap."""
        self._interpreter = interpreter
        self._stands_for_c: dict[int, bool] = {}

    def may_allocate(self) -> bool:
        interpreter = self._interpreter
        state = next(code_states(interpreter))
        names = names_of(interpreter, interpreter.word(state))
        file_number = interpreter.word(names) & 0xFFFF
        if file_number not in self._stands_for_c:
            file = text_at(interpreter, names)
            self._stands_for_c[file_number] = file.startswith(f"/{FOLDER}/") and not file.startswith(
                _PYTHON_ON_A_CHIP
            )
        if self._stands_for_c[file_number]:
            return True
        # What is being called stays on the caller's stack until its result takes its place.
        is_calling = instruction_of(interpreter, state)[0] in _CALLS
        return is_calling and not self.static_classes.isdisjoint(values_of(interpreter, state))
