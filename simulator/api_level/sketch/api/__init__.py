"""The host calls of a sketch. `SIM_IMPORT(gpio.read)` is the method `read` of the Api in `gpio.py`."""
