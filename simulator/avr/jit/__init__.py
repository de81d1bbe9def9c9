"""Translates AVR machine code to WebAssembly as it is reached."""
