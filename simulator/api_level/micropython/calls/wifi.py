"""`network.WLAN`."""

from typing import Any

from simulator.api_level.micropython.host_calls import HostCalls
from simulator.network.station import NETMASK, NO_IP, ROUTER_IP, RSSI_DBM, SCAN_NS, Link


class Calls(HostCalls):
    def setup(self) -> None:
        self._station = self.engine.station
        self._settings: dict[str, Any] = self.engine.kept_while_on.setdefault("wifi", {})

    def setting(self, name: str, default: object) -> object:
        """The stub's own, which outlast a soft reset as the radio does."""
        return self._settings.get(name, default)

    def set_setting(self, name: str, value: object) -> None:
        self._settings[name] = value

    def link(self) -> str:
        return self._station.link.value

    def join(self, ssid: bytes) -> None:
        station, name = self._station, ssid.decode(errors="replace")
        if not (station.link is Link.JOINED and station.ssid == name):
            station.join(name)

    def leave(self) -> None:
        self._station.leave()

    def set_rejoins(self, rejoins: bool) -> None:
        self._station.rejoins = rejoins

    def scan_ms(self) -> int:
        return SCAN_NS // 10**6

    def scan(self) -> list[list[object]]:
        return [[s.ssid, list(s.mac), s.channel, s.rssi_dbm, s.is_open] for s in self._station.scan()]

    def rssi(self) -> int:
        return RSSI_DBM

    def mac(self) -> bytes:
        return self._station.mac

    def set_access_point(self, ssid: str | None, is_open: bool) -> None:
        if ssid is None:
            self._station.stop_access_point()
        else:
            self._station.start_access_point(ssid, is_open=is_open)

    def addresses(self, is_access_point: int) -> list[str]:
        """As `ifconfig` gives them."""
        station = self._station
        if is_access_point:
            return [station.access_point_ip, NETMASK, station.access_point_ip, NO_IP]
        return [station.ip, NETMASK, ROUTER_IP, ROUTER_IP] if station.link is Link.JOINED else [NO_IP] * 4

    def set_ip(self, is_access_point: int, ip: str | None) -> None:
        """None asks DHCP."""
        if ip is not None and not self._station.network.is_address(ip):
            raise ValueError("invalid arguments")
        if not is_access_point:
            self._station.static_ip = ip
        elif ip:
            self._station.access_point_ip = ip
