"""What the engines share that simulate a chip at the level of its API: time, pins, buses and serial ports."""
