"""What an Xtensa core has beside its base: the FPU's arithmetic, dedicated GPIO, and what it refuses."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NoReturn

from simulator.cpu32.isa import Isa
from simulator.cpu32.xtensa import division, state
from simulator.cpu32.xtensa.config import Config
from simulator.cpu32.xtensa.floats import Floats
from simulator.cpu32.xtensa.traps import Traps
from simulator.errors import NotSimulated
from simulator.wasm.marking import compiled

if TYPE_CHECKING:
    from simulator.cpu32.machine import Machine

VECTORS, DFP, GPIO, DEBUG, COUNTERS = range(5)
_FEATURES = {
    VECTORS: "the ESP32-S3's vector instructions (PIE, `EE.*`), as ESP-DSP and ESP-NN do",
    DFP: "the ESP32's double-precision accelerator (`F64*`) or its exported state",
    GPIO: "dedicated GPIO",
    DEBUG: "the CPU's breakpoints, single steps or watchpoints on loads",
    COUNTERS: "the CPU's performance counters",
}


class Units(Traps):
    def __init__(self, machine: "Machine", isa: Isa, config: Config) -> None:
        super().__init__(machine, isa, config)
        self.floats = Floats(self.cell(state.FCR), self.cell(state.FSR))
        self.division = division.Division(machine.memory, self.floats)
        self._gpio_out = self.cell(state.GPIO_OUT)
        self._refuse = machine.host.wrap(self._raise)
        self.write_gpio: Callable[[int, int], None] = self._no_gpio_out
        """Compiled. Takes the eight dedicated outputs, when they change, and the time."""
        self.read_gpio: Callable[[int], int] = self._no_gpio_in
        """Compiled. Takes the time, and gives the eight dedicated inputs."""

    def method(self, name: str) -> Callable[..., int]:
        for owner in (self.floats, self.division, division):
            if not hasattr(self, name) and hasattr(owner, name):
                function: Callable[..., int] = getattr(owner, name)
                return function
        return super().method(name)

    @compiled
    def refuse(self, feature: int) -> None:
        self._refuse(feature)

    def _raise(self, feature: int) -> NoReturn:
        code = self.machine.bus.read_bytes(self.pc.value, 4)
        form = self.isa.decode(int.from_bytes(code, "little"))
        raise NotSimulated(
            f"The program uses {_FEATURES[feature]}, which is not simulated. "
            f"The instruction is {code[: form.size if form else 4][::-1].hex()}, at {self.pc.value:#010x}."
        )

    @compiled
    def set_gpio(self, levels: int) -> None:
        if levels != self._gpio_out.value:
            self._gpio_out.value = levels
            self.write_gpio(levels, self.machine.now())

    @compiled
    def get_gpio(self) -> int:
        return self.read_gpio(self.machine.now())

    @compiled
    def _no_gpio_out(self, levels: int, now: int) -> None:
        self.refuse(GPIO)

    @compiled
    def _no_gpio_in(self, now: int) -> int:
        self.refuse(GPIO)
        return 0
