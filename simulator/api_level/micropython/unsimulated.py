"""The modules that the simulator lacks. If the port has one, it imports, and using it ends the run."""

MODULES = (
    "_thread",
    "aioble",
    "aioespnow",
    "apa106",
    "bluetooth",
    "btree",
    "cryptolib",
    "espnow",
    "flashbdev",
    "lwip",
    "mip",
    "upysh",
    "webrepl",
    "websocket",
)
