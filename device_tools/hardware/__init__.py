"""A real board on a serial port as a Device, with a second board as its test fixture."""
