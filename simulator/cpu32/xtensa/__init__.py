"""Windowed Xtensa, as the ESP32 (LX6) and the ESP32-S3 (LX7) configure it."""
