"""Runs ESP32 sketches that were compiled to WebAssembly against `firmware_stubs/esp32`."""
