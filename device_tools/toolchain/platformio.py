"""Where PlatformIO keeps itself and its packages."""

import os
from pathlib import Path


def core_folder() -> Path:
    return Path(os.environ.get("PLATFORMIO_CORE_DIR") or Path.home() / ".platformio")
