"""DHT11 and DHT22 sensors."""

from machine import dht_readinto


class DHTBase:
    def __init__(self, pin):
        self.pin, self.buf = pin, bytearray(5)

    def measure(self):
        dht_readinto(self.pin, self.buf)
        if sum(self.buf[:4]) % 256 != self.buf[4]:
            raise Exception("checksum error")


class DHT11(DHTBase):
    def humidity(self):
        return self.buf[0]

    def temperature(self):
        return self.buf[2]


class DHT22(DHTBase):
    def humidity(self):
        return int.from_bytes(self.buf[:2], "big") * 0.1

    def temperature(self):
        sign, tenths = divmod(int.from_bytes(self.buf[2:4], "big"), 0x8000)
        return (-tenths if sign else tenths) * 0.1
