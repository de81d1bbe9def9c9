"""Puts a fault that has tripped into words, with the place in the source."""

from simulator.avr.isa.decoder import Decoder, Flow
from simulator.avr.machine.core import Core
from simulator.avr.machine.vectors import vector_name
from simulator.errors import NotSimulated, SimulatorError
from simulator.position import Position, place_in_words

_RESTARTS = "On a board this starts the program again, without a reset"


def explain(core: Core, decoder: Decoder, position: Position, now_ns: int) -> SimulatorError:
    fault, detail = core.faults[core.tripped.value], core.fault_detail.value
    cause = fault.message.format(detail)
    if fault is core.no_handler:
        cause += f". Add ISR({vector_name(core.chip, detail)}), or leave it disabled. {_RESTARTS}"
    elif fault is core.handler_hangs:
        cause += (
            f": ISR({vector_name(core.chip, detail)}) never returns. Wire, millis() and Serial's input need "
            "interrupts, which are off in a handler. Set a flag there, and do the work in loop()"
        )
    elif fault is core.wild_jump:
        cause = _wild_jump(decoder, core.pc.value, detail)
    place = f"{place_in_words(position)}, after {now_ns / 1e9:.6f} s"
    message = f"The firmware crashed {place}: {cause}."
    if fault.error is NotSimulated:
        message = f"The firmware uses something that is not simulated: {cause}, {place}."
    if "\n" in (calls := str(position)):
        message += f"\n{calls}"
    error = fault.error(message)
    error.position = position
    return error


def _wild_jump(decoder: Decoder, pc: int, target: int) -> str:
    form = decoder.decode(pc).form
    where = f"address {2 * target:#06x}, outside the program" if target else "address 0"
    if form.flow is Flow.AWAY and form.pushes:
        return (
            f"it returned to {where}. The return address on the stack was overwritten, "
            "as by writing past the end of a local array"
        )
    if target:
        return f"it jumped to {where}, through a bad function pointer or a destroyed object"
    return f"it called a null pointer. {_RESTARTS}"
