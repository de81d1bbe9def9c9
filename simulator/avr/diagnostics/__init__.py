"""Tells where an AVR program is, and why it has crashed or hangs."""
