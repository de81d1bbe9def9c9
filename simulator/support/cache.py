"""Where results that can be made again are kept."""

import os
from pathlib import Path

import platformdirs


def cache_folder(kind: str) -> Path:
    """The folder for one kind of cached result, under `AILY_LEX_CACHE` or the user's cache folder."""
    root = os.environ.get("AILY_LEX_CACHE") or platformdirs.user_cache_dir("aily-lex", appauthor=False)
    return Path(root).absolute() / kind
