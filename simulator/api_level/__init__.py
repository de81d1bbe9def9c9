"""The engines that run sources against a simulated API: ESP32 sketches and MicroPython."""
