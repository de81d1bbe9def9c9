"""The host's side of the modules in firmware_stubs/micropython. See docs/micropython.md, "Adding a module".

In a stub, `call("pins.read", 4)` runs `Calls.read(4)` of `pins.py` in this package.
"""
