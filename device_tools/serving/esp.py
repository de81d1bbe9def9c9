"""An ESP32 behind its USB port. It takes esptool's uploads, and runs what its flash then holds."""

import math
from pathlib import Path
from time import monotonic

from device_tools.errors import ToolchainError
from device_tools.serving.chip import ChipConfig, ServedChip
from device_tools.simulate.esp_files import ROMS_VARIABLE, find_rom, installed_rom
from simulator.boards.esp32_chips import ESP_CHIPS
from simulator.boards.link import ESP_LAYOUTS
from simulator.bootloaders.esp import SYNC_PATTERN, EspLoader
from simulator.bootloaders.esp_chips import SpiFlash
from simulator.engines import esp_flash_of, install_esp
from simulator.errors import AilyLexError, InputError
from simulator.images.esp_flash import EspFlash
from simulator.images.esp_format import ERASED, IMAGE_MAGIC
from simulator.images.firmware import ESP32_IMAGE_CHIPS

NOT_EXECUTED = "This simulated {} stores a chip binary but does not execute it."

EN_RISING_S = 0.5
"""How long both lines must be asserted to end a reset. esptool passes through that state, slowly over TCP."""


class EspChip(ServedChip):
    """An ESP32 that is blank, or runs an image or a sketch built for the simulator until the first upload.

    On a port without DTR and RTS, esptool's greeting starts download mode, and closing the port ends it.
    """

    def __init__(self, config: ChipConfig) -> None:
        super().__init__(config)
        self._model, self._layout = ESP_CHIPS[config.board.mcu], ESP_LAYOUTS[config.board.mcu]
        self._flash = SpiFlash()
        self._has_sketch = self.engine is not None and esp_flash_of(self.engine) is None
        self._loader = None if self.engine else EspLoader(self._model, self._flash)
        self._has_lines = self._is_in_reset = False
        self._tell_at = self._boot_at = math.inf
        self._notice = NOT_EXECUTED.format(self._model.title)
        self._obstacle = ""
        """Why no image can run, once that is known."""
        if not self.engine and not (config.job and self._layout.chip in ESP32_IMAGE_CHIPS):
            self._rom()

    @property
    def flash(self) -> bytes:
        return (self.engine and esp_flash_of(self.engine)) or bytes(self._flash.contents)

    @property
    def _runs_micropython(self) -> bool:
        return bool(self.engine and EspFlash(self._layout, {0: self.flash}).micropython_version)

    def power_on(self) -> None:
        if self.engine:
            self.engine.reset()
            return
        self.halt()
        if self._has_sketch:
            assert self.config.part
            self.config.part.install_again()
            return
        has_image = self._flash.contents.startswith(IMAGE_MAGIC, self._layout.bootloader)
        if self._flash.contents.strip(ERASED) and self._run_flash():
            return
        if not (self._has_lines and has_image):
            self._download()
        self._tell()

    def halt(self) -> None:
        self._flash.contents[:] = self.flash
        super().halt()
        self._loader, self._tell_at, self._boot_at = None, math.inf, math.inf

    def _download(self) -> None:
        self.halt()
        self._loader = EspLoader(self._model, self._flash)

    def _rom(self) -> Path | None:
        """None, after a note, if images cannot be run."""
        chip, job, known = self._layout.chip, self.config.job, self._obstacle
        self._obstacle = "Its machine code is not simulated."
        if chip in ESP32_IMAGE_CHIPS:
            self._obstacle = (
                f"It needs Espressif's ROM. Simulate any image once to get that, or set {ROMS_VARIABLE}."
            )
            try:
                if rom := find_rom(chip, job) if job else installed_rom(chip):
                    self._obstacle = ""
                    return rom
            except ToolchainError as error:
                self._obstacle = str(error)
        if self._obstacle != known:
            self.note(f"{self._notice} {self._obstacle}")
        return None

    def _run_flash(self) -> bool:
        flash = EspFlash(self._layout, {0: bytes(self._flash.contents)})
        try:
            flash.require_bootable()
            if not ((rom := self._rom()) and self.config.part):
                return False
            install_esp(self.config.part, flash.contents(), rom)
        except InputError as error:
            self.note(f"What is in the flash cannot be run: {str(error).rstrip('.')}.")
        except AilyLexError as error:
            self.note(str(error))
        return self.engine is not None

    def _tell(self) -> None:
        self._tell_at = math.inf
        if self._obstacle:
            self.send(f"{self._notice}\r\n".encode())

    def opened(self, *, has_lines: bool) -> None:
        """A port without DTR and RTS has no other way to reset it. mpremote expects no reset."""
        self._has_lines = has_lines
        if self._is_in_reset:
            self.set_lines(dtr=False, rts=False)
        if not has_lines and self._obstacle and not self._has_sketch:
            self._download()
        elif not (has_lines or self._runs_micropython):
            self.power_on()
        self._tell_at = monotonic() + self.config.boot_wait_s

    def closed(self) -> None:
        if self._loader and not (self._has_lines or self._obstacle):
            self.power_on()

    def set_lines(self, *, dtr: bool, rts: bool) -> None:
        """RTS without DTR pulls EN low. DTR pulls the boot pin low, which is sampled as RTS is released."""
        if rts and not dtr:
            self._is_in_reset = True
            self._loader, self._tell_at, self._boot_at = None, math.inf, math.inf
        elif self._is_in_reset and rts:
            self._boot_at = min(self._boot_at, monotonic() + EN_RISING_S)
        elif self._is_in_reset:
            self._is_in_reset, self._boot_at = False, math.inf
            if dtr:
                self._download()
                self.send(b"waiting for download\r\n")
            else:
                self.power_on()

    def receive(self, data: bytes, baud: int | None) -> None:
        if not (self._loader or self._has_lines) and SYNC_PATTERN in data:
            self._download()
        if not (loader := self._loader):
            super().receive(data, baud)
            return
        had_written = loader.has_written
        if answer := loader.receive(data, baud):
            self._tell_at = math.inf
            self.send(answer)
        if loader.has_written and not had_written:
            self._has_sketch = False
            self.note(f"Taking an upload. {self._notice}" if self._obstacle else "Taking an upload.")
        if loader.has_left:
            self.power_on()

    def tick(self) -> None:
        if monotonic() >= self._boot_at:
            self.set_lines(dtr=False, rts=False)
        if monotonic() >= self._tell_at:
            self._tell()
