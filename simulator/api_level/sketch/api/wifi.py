"""The WiFi radio: station, access point, scans, events and the mDNS name."""

from collections import deque
from enum import IntEnum
from weakref import WeakKeyDictionary

from simulator.api_level.sketch.addresses import dotted, packed
from simulator.api_level.sketch.host import Api, BootContext, query
from simulator.network.station import (
    CHANNEL,
    NETMASK,
    ROUTER_IP,
    ROUTER_MAC,
    RSSI_DBM,
    SCAN_NS,
    AccessPoint,
    Link,
    Station,
)
from simulator.network.traffic import excerpt

STA, AP = 1, 2
"""The bits of `wifi_mode_t`."""
SCAN_RUNNING, SCAN_FAILED = -1, -2
MOST_EVENTS = 32
_SIGHTING = "<33s6sBb?"
"""`SimAccessPoint`."""


class Event(IntEnum):
    """`arduino_event_id_t`."""

    READY = 101
    SCAN_DONE = 102
    STA_START = 110
    STA_STOP = 111
    STA_CONNECTED = 112
    STA_DISCONNECTED = 113
    STA_GOT_IP = 115
    AP_START = 130
    AP_STOP = 131


_STATUSES = {Link.NOT_FOUND: 1, Link.JOINED: 3, Link.LOST: 5, Link.IDLE: 6, Link.JOINING: 6}
"""`wl_status_t`."""
_STOPPED = 254
_REASONS = {Link.IDLE: 8, Link.LOST: 200, Link.NOT_FOUND: 201}
"""`wifi_err_reason_t`."""
_LOCAL_NAMES: WeakKeyDictionary[Station, str] = WeakKeyDictionary()


def ip_of_local_name(asker: Station, name: str) -> str | None:
    """The address of the board whose mDNS name this is."""
    for station in asker.network.stations.values():
        if _LOCAL_NAMES.get(station) == name.lower() and station.addresses:
            return station.addresses[0]
    return None


class _Stored:
    """The network that flash remembers for `WiFi.begin()`."""

    ssid = b""


class Wifi(Api):
    def __init__(self, boot: BootContext) -> None:
        super().__init__(boot)
        self._station = self.engine.station
        self._station.on_link.append(self._link_changed)
        self.mode = 0
        self._was_joined = False
        self._events: deque[int] | None = None
        self._access_points: list[AccessPoint] = []
        self._scan_result = SCAN_FAILED

    def on_reset(self) -> None:
        _LOCAL_NAMES.pop(self._station, None)

    def set_mode(self, mode: int) -> None:
        started, stopped = mode & ~self.mode, self.mode & ~mode
        if mode and not self.mode:
            self._post(Event.READY)
        if stopped & STA:
            self._station.leave()
            self._post(Event.STA_STOP)
        if stopped & AP:
            self._station.stop_access_point()
            self._post(Event.AP_STOP)
        if started & STA:
            self._post(Event.STA_START)
        if started & AP:
            self._post(Event.AP_START)
        self.mode = mode

    # Station

    def join(self, ssid: str) -> None:
        if self._station.link is Link.JOINED:
            self._station.leave()
        self._station.join(ssid)

    def store(self, ssid: str) -> None:
        self.boot.kept(_Stored).ssid = ssid.encode(errors="surrogateescape")

    def stored(self, address: int, room: int) -> None:
        self.memory.fill(address, room, self.boot.kept(_Stored).ssid)

    def leave(self) -> None:
        self._station.leave()

    def set_rejoining(self, rejoins: bool) -> None:
        self._station.rejoins = rejoins

    def set_static_ip(self, ip: int) -> None:
        self._station.static_ip = dotted(ip) if ip else None

    @query
    def status(self) -> int:
        return _STATUSES[self._station.link] if self.mode & STA else _STOPPED

    def describe(self, address: int) -> None:
        """Fills a `SimLink`."""
        station = self._station
        ips = map(packed, (station.ip, ROUTER_IP, NETMASK, station.access_point_ip))
        self.memory.pack("<4i6s6sBb", address, *ips, station.mac, ROUTER_MAC, CHANNEL, RSSI_DBM)

    # Access point

    def start_access_point(self, ssid: str, is_open: bool) -> None:
        self._station.start_access_point(ssid, is_open=is_open)

    def stop_access_point(self) -> None:
        self._station.stop_access_point()

    def set_access_point_ip(self, ip: int) -> None:
        self._station.access_point_ip = dotted(ip)

    # Scans

    def start_scan(self) -> None:
        self._scan_result = SCAN_RUNNING
        self.boot.at(self.time.now_ns + SCAN_NS, self._finish_scan)

    @query
    def scan_result(self) -> int:
        return self._scan_result

    def forget_scan(self) -> None:
        self._access_points = []
        if self._scan_result != SCAN_RUNNING:
            self._scan_result = SCAN_FAILED

    def access_point(self, index: int, address: int) -> None:
        if index < len(self._access_points):
            found = self._access_points[index]
            name = found.ssid.encode(errors="surrogateescape")
            self.memory.pack(
                _SIGHTING, address, name, found.mac, found.channel, found.rssi_dbm, found.is_open
            )

    def _finish_scan(self) -> None:
        self._access_points = self._station.scan()
        self._scan_result = len(self._access_points)
        self._post(Event.SCAN_DONE)
        self.time.notify()

    # mDNS

    def set_local_name(self, name: str | None) -> None:
        if name is None:
            _LOCAL_NAMES.pop(self._station, None)
        else:
            _LOCAL_NAMES[self._station] = f"{name.lower()}.local"
            self._station.note(f"Took the mDNS name {excerpt(name)}.local")

    def announce(self, service: str, detail: str) -> None:
        self._station.note(f"Announced {excerpt(service)} by mDNS", detail)

    # Events

    def keep_events(self) -> None:
        self._events = deque(maxlen=MOST_EVENTS)

    def next_event(self) -> int:
        """Waits for it. The reason for a disconnection is in the upper half."""
        assert self._events is not None
        self.boot.wait_for(lambda: self._events)
        return self._events.popleft()

    def _post(self, event: Event, reason: int = 0) -> None:
        if self._events is not None:
            self._events.append(event | reason << 16)
            self.time.notify()

    def _link_changed(self, link: Link) -> None:
        if link is Link.JOINED:
            self._post(Event.STA_CONNECTED)
            self._post(Event.STA_GOT_IP)
        elif link is Link.NOT_FOUND or self._was_joined:
            self._post(Event.STA_DISCONNECTED, _REASONS[link])
        self._was_joined = link is Link.JOINED
