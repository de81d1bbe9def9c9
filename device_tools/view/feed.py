"""Numbers the changes of named values, so that any page can ask for what is new to it."""

import os
from collections.abc import Mapping
from typing import Any


class Feed:
    """It keeps only the latest of each value and nothing for each page, so a slow page costs no memory."""

    def __init__(self) -> None:
        self.name = os.urandom(4).hex()
        """Tells a page that its version is from another server."""
        self.version = 0
        self._values: dict[str, tuple[int, Any]] = {}

    def publish(self, values: Mapping[str, Any]) -> None:
        for key, value in values.items():
            if key not in self._values or self._values[key][1] != value:
                self.version += 1
                self._values[key] = (self.version, value)

    def forget(self, prefix: str) -> None:
        self._values = {key: each for key, each in self._values.items() if not key.startswith(prefix)}

    def since(self, version: int) -> dict[str, Any]:
        return {key: value for key, (changed, value) in self._values.items() if changed > version}
