"""A machine of 32-bit cores: its time, its bus, and the generators of its interpreter and translations."""
