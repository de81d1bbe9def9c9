"""The wasmtime settings that depend on this PC. Every wasmtime engine starts from them."""

import sys

import wasmtime


def new_config() -> wasmtime.Config:
    config = wasmtime.Config()
    # Only native debuggers read it, and registering it slows the loading of each module.
    # Windows' ABI requires it, and wasmtime makes no engine there without it.
    config.native_unwind_info = sys.platform == "win32"
    return config
