"""The ESP32, ESP32-C3 and ESP32-S3, running a real flash image on the cores of `simulator.cpu32`.

`engine.py` has the Engine:

    Esp32Engine(board, listener, *, rom, flash, start_ns, psram_bytes, elf, project, origins)

`rom` is the path of Espressif's ROM ELF file, or a `Rom`. `flash` is what the flash chip holds from address
0, and `engine.flash` is what it holds now. `elf` is the application's, and with `project` and `origins`
places faults.

A chip is data: a `ChipSpec` (`spec.py`) in `chips/`, with its memory, its interrupt sources and its
peripherals. Each peripheral is a `Placement`: a name as in the chip's manual, a class, and an address. The
lists of `chips/pins.py` and `chips/buses.py` are made after the chip's own, in that order. `partial` gives a
class its register layout. `Inert` is for a block whose registers need only keep their values, and
`Unsimulated` names one.

A peripheral subclasses `Peripheral` (`peripheral.py`), one to a file in `peripherals/`. It has:

    self.block                    its registers, as in docs/cpu32.md. On the ESP32 they show at both addresses
    self.state(), self.event()    cells and timed events, which its reset sets again and cancels
    soc.interrupts.source(name)   an interrupt source, with the compiled `set(level)`
    soc.clocks.apb, .xtal, ...    cells with the ticks in one period of each clock
    soc.listener, soc.board       the circuit's Listener, and the board
    soc.pads                      the pins (`pads.py`). The Engine leaves all about pins to it
    soc.peripheral(name, Class)   another peripheral. In `connect`, all of them exist

and may override `connect`, `reset`, `clock_changed`, `pause`, `resume` and `report`.

The machine's time is the circuit's: `at_ns = ticks // TICKS_PER_NS`. `machine.stop(now)` makes the Engine
return. The compiled module is cached for each chip, so compiled code must take what differs by board or by
run from cells.

Beside the peripherals, `Soc` (`soc.py`) has the flash and PSRAM chips, the console and the resets. `boot.py`
and `panics.py` watch the firmware, to tell when its program begins and when it has failed.

`tests/simulator/esp32/rig.py` runs a bare program in place of the ROM, or lets a test write registers itself.
"""
