"""The modules that a port has and the simulator lacks. Each imports, and ends the run at its first use."""

MODULES = {
    "": ("_thread", "bluetooth", "aioble", "btree", "cryptolib", "mip", "webrepl", "websocket"),
    "esp32": ("espnow", "aioespnow", "apa106", "flashbdev"),
    "rp2": ("lwip",),
}
"""By port, with those of every port under ""."""
