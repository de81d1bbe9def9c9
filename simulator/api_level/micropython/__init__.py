"""The real MicroPython interpreter as an Engine."""
