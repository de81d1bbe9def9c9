"""The surroundings of a simulated board, the same on every engine."""

ROOM_CELSIUS = 27
"""What the temperature sensor inside a chip reads."""
