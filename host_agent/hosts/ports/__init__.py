"""The serial ports that a conversation has open, simulated or real."""
