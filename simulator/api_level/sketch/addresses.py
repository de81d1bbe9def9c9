"""IPv4 addresses as a sketch holds them: a 32-bit number whose lowest byte is the first part."""


def packed(ip: str) -> int:
    return int.from_bytes(bytes(map(int, ip.split("."))), "little", signed=True)


def dotted(number: int) -> str:
    return ".".join(map(str, number.to_bytes(4, "little")))
