"""The base class of the modules in `calls`, and the error by which a host call raises an OSError."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from simulator.api_level.micropython.runtime import Runtime


class ErrnoError(Exception):
    """Becomes an OSError in the program, with the number that the port has for a name such as "ENODEV"."""

    def __init__(self, name: str) -> None:
        self.name = name


class HostCalls:
    """The host's side of one stub module. It is made at its first call after each reset, soft or hard.

    Arguments and results are JSON values, and a result may be bytes. An argument that is declared `int` is
    checked. ValueError, TypeError, RuntimeError and OSError reach the program. NotSimulated ends the run.
    """

    def __init__(self, runtime: "Runtime") -> None:
        self.runtime = runtime
        self.engine, self.port, self.time = runtime.engine, runtime.port, runtime.engine.time
        self.setup()

    def setup(self) -> None:
        """Makes its state."""

    def close(self) -> None:
        """At a reset, and at the end. It must not wait."""
