"""The state of an AVR that instructions and peripherals share: registers, data bus and time."""
