"""Drafts a diagram from what a program does with its libraries and pins."""

from typing import TYPE_CHECKING

from device_tools.support.exports import lazy_exports

if TYPE_CHECKING:
    from device_tools.wiring.draft import Draft as Draft
    from device_tools.wiring.draft import draft_circuit as draft_circuit
    from device_tools.wiring.draft import save_draft as save_draft
else:
    __getattr__ = lazy_exports(__name__, {"draft": ["Draft", "draft_circuit", "save_draft"]})
