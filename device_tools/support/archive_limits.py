"""How large an archive may be, and which names it may not hold."""

import re

MAX_FILES = 50_000
MAX_UNPACKED_BYTES = 2**30
# What Windows takes for a drive, a stream, a device, or another name once it has dropped a last dot or space.
UNSAFE_NAME = re.compile(r"[:\x00-\x1f]|[. ]$|^(?:con|prn|aux|nul|com\d|lpt\d)$", re.IGNORECASE)
