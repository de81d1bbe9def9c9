"""The datasheet's timer, tick by tick with no short cut, and seeded programs that write and read one."""

import random
from dataclasses import dataclass

LOG_START = 0x200
NORMAL, FAST, PHASE, PHASE_AND_FREQUENCY = range(4)
# By WGM: the waveform, and TOP or the register that holds it.
NARROW_MODES = {0: (NORMAL, 255), 1: (PHASE, 255), 2: (NORMAL, "A"), 3: (FAST, 255), 5: (PHASE, "A")}
NARROW_MODES |= {7: (FAST, "A")}
WIDE_MODES = {0: (NORMAL, 65535), 4: (NORMAL, "A"), 12: (NORMAL, "ICR"), 14: (FAST, "ICR"), 15: (FAST, "A")}
WIDE_MODES |= {8: (PHASE_AND_FREQUENCY, "ICR"), 9: (PHASE_AND_FREQUENCY, "A")}
WIDE_MODES |= {10: (PHASE, "ICR"), 11: (PHASE, "A")}
WIDE_MODES |= {base + n: (kind, (128 << n) - 1) for base, kind in ((0, PHASE), (4, FAST)) for n in (1, 2, 3)}


@dataclass(frozen=True)
class Wiring:
    mcu: str
    number: int
    pins: tuple[str, ...]
    """Of each compare unit, as the pin-out gives them."""

    @property
    def is_wide(self):
        return self.number not in (0, 2)

    @property
    def divisors(self):
        return (0, 1, 8, 32, 64) if self.number == 2 else (0, 1, 8, 64)


TIMERS = [
    Wiring("atmega328p", 0, ("D6", "D5")),
    Wiring("atmega328p", 1, ("B1", "B2")),
    Wiring("atmega328p", 2, ("B3", "D3")),
    Wiring("atmega2560", 0, ("B7", "G5")),
    Wiring("atmega2560", 1, ("B5", "B6", "B7")),
    Wiring("atmega2560", 2, ("B4", "H6")),
    Wiring("atmega2560", 3, ("E3", "E4", "E5")),
    Wiring("atmega2560", 4, ("H3", "H4", "H5")),
    Wiring("atmega2560", 5, ("L3", "L4", "L5")),
]


class Model:
    def __init__(self, wiring: Wiring):
        self.units = "ABC"[: len(wiring.pins)]
        self.max, self.modes = (65535, WIDE_MODES) if wiring.is_wide else (255, NARROW_MODES)
        self.mode = self.divisor = self.count = self.flags = self.cycle = 0
        self.is_down = self.is_blocked = False
        self.buffers, self.actions, self.outputs = (dict.fromkeys(self.units, 0) for _ in range(3))
        self.values = {"ICR": 0, **self.buffers}

    def run_to(self, cycle):
        if self.divisor:
            for _ in range(cycle // self.divisor - self.cycle // self.divisor):
                self.tick()
        self.cycle = cycle

    def set_mode(self, mode):
        self.mode = mode
        self.is_down &= self.modes[mode][0] >= PHASE
        if self.modes[mode][0] == NORMAL:
            self.values |= self.buffers

    def write_ocr(self, unit, value):
        kind, top = self.modes[self.mode]
        self.buffers[unit] = value & top if isinstance(top, int) else value
        if kind == NORMAL:
            self.values |= self.buffers

    def drives(self, unit):
        kind, top = self.modes[self.mode]
        may_toggle = kind == NORMAL or (unit == "A" and (top == "A" or self.mode == 14))
        return self.actions[unit] > 1 or (self.actions[unit] == 1 and may_toggle)

    def act(self, unit, inverted=False):
        if self.drives(unit):
            action = self.actions[unit]
            self.outputs[unit] = 1 - self.outputs[unit] if action == 1 else (action == 3) ^ inverted

    def tick(self):
        kind, source = self.modes[self.mode]
        count, top = self.count, self.values.get(source, source)
        is_top = count == top and not (self.is_blocked and source in self.values)
        is_bottom = count == 0 and kind >= PHASE
        if kind >= PHASE:
            self.flags |= is_bottom and (self.is_down or is_top)
            self.is_down = not is_bottom and (self.is_down or is_top)
        else:
            self.flags |= count == self.max or (kind == FAST and is_top)
        self.flags |= (is_top and source == "ICR") << 5
        if is_bottom and kind == PHASE_AND_FREQUENCY:
            self.values |= self.buffers
        for bit, unit in enumerate(self.units, start=1):
            is_match = count == self.values[unit] and (not self.is_blocked or (is_top and kind != NORMAL))
            self.flags |= is_match << bit
            if is_match:
                self.act(unit, self.is_down or (is_top and kind >= PHASE))
        if is_top and kind in (FAST, PHASE):
            self.values |= self.buffers
        for unit in self.units:
            if is_top and kind != NORMAL and self.actions[unit] > 1:
                if kind == FAST:
                    self.act(unit, inverted=True)
                elif self.values[unit] <= count:
                    self.act(unit, inverted=self.values[unit] == count)
        self.is_blocked = False
        restarts = is_top and (kind < PHASE or count == 0)
        self.count = 0 if restarts else (count + (-1 if self.is_down else 1)) & self.max


class Program:
    """Straight assembly, whose every cycle is known, and what the model says that it will store."""

    def __init__(self, wiring: Wiring, seed: int):
        self.wiring, self.rng, self.model = wiring, random.Random(seed), Model(wiring)
        self.lines, self.expected, self.cycle = [], [], 0
        self.emit(f"ldi r26, lo8({LOG_START}) $ ldi r27, hi8({LOG_START})", 2)
        for port in dict.fromkeys(pin[0] for pin in wiring.pins):
            self.write(f"DDR{port}", 0xFF)

    def emit(self, text, cycles):
        self.lines.append(text.replace("#", str(self.wiring.number)))
        self.cycle += cycles

    def write(self, register, value):
        """It takes effect at the end of the instruction."""
        self.emit(f"ldi r16, {value} $ sts {register}, r16", 3)
        self.model.run_to(self.cycle)

    def write_word(self, register, value):
        if self.wiring.is_wide:
            self.write(f"{register}H", value >> 8)
        self.write(register + "L" * self.wiring.is_wide, value & 0xFF)

    def read(self, register, expect, mask=0xFF):
        """A pin is seen as it was before the instruction, and a timer as it is in the last cycle."""
        self.model.run_to(self.cycle + (not register.startswith("PIN")))
        self.expected.append((register, expect()))
        self.emit(f"lds r16, {register} $ andi r16, {mask} $ st X+, r16", 5)

    def wait(self, passes):
        self.emit(
            f"ldi r24, lo8({passes}) $ ldi r25, hi8({passes}) $ 1: sbiw r24, 1 $ brne 1b", 4 * passes + 1
        )

    def number(self):
        rng, model = self.rng, self.model
        near = rng.choice([0, 255, 511, 1023, model.max, model.count, *model.values.values()])
        return (
            rng.choice([near, near + rng.randrange(-3, 4), rng.randrange(256), rng.randrange(40)]) & model.max
        )

    def set_control(self, mode, clock):
        model = self.model
        actions = {unit: self.rng.randrange(4) for unit in model.units}
        bits = sum(action << 6 - 2 * n for n, action in enumerate(actions.values()))
        # The timer is stopped while the two registers pass through a mode that may be reserved.
        self.write("TCCR#B", 0)
        model.divisor = 0
        model.set_mode(model.mode & 3)
        self.write("TCCR#A", bits | mode & 3)
        model.actions = actions
        model.set_mode(mode & 3)
        self.write("TCCR#B", mode >> 2 << 3 | clock)
        model.divisor = self.wiring.divisors[clock]
        model.set_mode(mode)

    def change(self, kind):
        model, rng, value = self.model, self.rng, self.number()
        if kind == "control":
            self.set_control(rng.choice(list(model.modes)), rng.randrange(1, len(self.wiring.divisors)))
        elif kind == "OCR":
            unit = rng.choice(model.units)
            self.write_word(f"OCR#{unit}", value)
            model.write_ocr(unit, value)
        elif kind == "ICR" and self.wiring.is_wide:
            self.write_word("ICR#", value)
            model.values["ICR"] = value
        elif kind == "TCNT":
            self.write_word("TCNT#", value)
            model.count, model.is_blocked = value, True
        elif kind == "TIFR":
            self.write("TIFR#", value & 0xFF)
            model.flags &= ~value

    def observe(self):
        model = self.model
        self.read("TCNT#", lambda: model.count & 0xFF)
        if self.wiring.is_wide:
            high = model.count >> 8
            self.read("TCNT#H", lambda: high)
        self.read("TIFR#", lambda: model.flags)
        for unit, (port, bit) in zip(model.units, self.wiring.pins, strict=True):
            self.read(
                f"PIN{port}",
                lambda u=unit, b=int(bit): (model.outputs[u] & model.drives(u)) << b,
                1 << int(bit),
            )

    @property
    def text(self):
        return "\n".join(["#undef __SFR_OFFSET", "#define __SFR_OFFSET 0x20", *self.lines, "rjmp .-2"])


def random_timer_program(wiring: Wiring, seed: int, steps: int = 120) -> Program:
    program = Program(wiring, seed)
    rng = program.rng
    program.change("control")
    for _ in range(steps):
        program.change(rng.choice(["control", "OCR", "OCR", "OCR", "ICR", "TCNT", "TIFR", "TIFR", "TIFR"]))
        program.wait(rng.choice([1, rng.randrange(1, 20), rng.randrange(1, 700)]))
        program.observe()
    return program
