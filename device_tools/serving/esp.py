"""An ESP32 behind its USB port. It takes uploads and keeps them, and executes none."""

import math
from time import monotonic

from device_tools.serving.chip import ChipConfig, ServedChip
from simulator.boards.esp32_chips import ESP_CHIPS
from simulator.boards.link import ESP_LAYOUTS
from simulator.bootloaders.esp import EspLoader
from simulator.bootloaders.esp_chips import IMAGE_MAGIC, SpiFlash

NOT_EXECUTED = "This simulated {} stores a chip binary but does not execute it."

EN_RISING_S = 0.5
"""How long both lines must be asserted to end a reset. esptool passes through that state, slowly over TCP."""


class EspChip(ServedChip):
    """An ESP32 that only takes uploads.

    A port without DTR and RTS cannot ask for download mode, so there it is always on.
    """

    def __init__(self, config: ChipConfig) -> None:
        super().__init__(config)
        model = ESP_CHIPS[config.board.mcu]
        self._model, self._flash = model, SpiFlash()
        self._notice = NOT_EXECUTED.format(model.title)
        self._loader: EspLoader | None = EspLoader(model, self._flash)
        self._has_lines = self._is_in_reset = False
        self._tell_at = self._boot_at = math.inf
        self.note(self._notice)

    @property
    def flash(self) -> bytes:
        return bytes(self._flash.contents)

    def power_on(self) -> None:
        self._boot()

    def halt(self) -> None:
        super().halt()
        self._loader, self._tell_at, self._boot_at = None, math.inf, math.inf

    def _download(self) -> None:
        self._loader = EspLoader(self._model, self._flash)

    def _boot(self) -> None:
        self.halt()
        has_image = self._flash.contents[ESP_LAYOUTS[self.config.board.mcu].bootloader] == IMAGE_MAGIC
        if not (self._has_lines and has_image):
            self._download()
        self._tell()

    def _tell(self) -> None:
        self._tell_at = math.inf
        self.send(f"{self._notice}\r\n".encode())

    def opened(self, *, has_lines: bool) -> None:
        self._has_lines = has_lines
        if self._is_in_reset:
            self.set_lines(dtr=False, rts=False)
        if not has_lines:
            self._download()
        self._tell_at = monotonic() + self.config.boot_wait_s

    def set_lines(self, *, dtr: bool, rts: bool) -> None:
        """RTS without DTR pulls EN low. DTR pulls the boot pin low, which is sampled as RTS is released."""
        if rts and not dtr:
            self._is_in_reset = True
            self.halt()
        elif self._is_in_reset and rts:
            self._boot_at = min(self._boot_at, monotonic() + EN_RISING_S)
        elif self._is_in_reset:
            self._is_in_reset, self._boot_at = False, math.inf
            if dtr:
                self._download()
                self.send(b"waiting for download\r\n")
            else:
                self._boot()

    def receive(self, data: bytes, baud: int | None) -> None:
        if loader := self._loader:
            had_written = loader.has_written
            if answer := loader.receive(data, baud):
                self._tell_at = math.inf
                self.send(answer)
            if loader.has_written and not had_written:
                self.note(f"Taking an upload. {self._notice}")
            if loader.has_left:
                self._boot()

    def tick(self) -> None:
        if monotonic() >= self._boot_at:
            self.set_lines(dtr=False, rts=False)
        if monotonic() >= self._tell_at:
            self._tell()
