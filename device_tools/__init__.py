"""A plain, synchronous library that builds, simulates, flashes and tests firmware. See docs/library.md."""

from typing import TYPE_CHECKING

from device_tools.support.exports import lazy_exports

if TYPE_CHECKING:
    from simulator.errors import AilyLexError as AilyLexError
else:
    __getattr__ = lazy_exports(__name__, {"errors": ["AilyLexError"]})
