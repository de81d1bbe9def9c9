"""Times a pulse on an API-level engine's pin, to the edge."""

from collections.abc import Callable

from simulator.api_level.hardware.gpio import Gpio
from simulator.support.timeline import Timeline


def await_level(
    time: Timeline, gpio: Gpio, level: int, timeout_ns: int, wait: Callable[[int], None] | None = None
) -> bool:
    """False if the time ran out. `wait` stands in for `Timeline.wait_until`."""

    def wake(level: int) -> None:
        time.notify()

    gives_up_at_ns = time.now_ns + timeout_ns
    gpio.watchers.append(wake)
    try:
        while gpio.read() != level and time.now_ns < gives_up_at_ns:
            (wait or time.wait_until)(min(gives_up_at_ns, gpio.next_own_edge_ns))
    finally:
        if wake in gpio.watchers:
            gpio.watchers.remove(wake)
    return gpio.level == level
