"""An ESP32 that runs a sketch built for the simulator, behind its USB port. It takes no uploads."""

from device_tools.serving.chip import ChipConfig, ServedChip


class SketchChip(ServedChip):
    def __init__(self, config: ChipConfig) -> None:
        super().__init__(config)
        self._is_in_reset = False

    def power_on(self) -> None:
        assert self.config.part
        if self.engine:
            self.engine.reset()
        else:
            self.config.part.install_again()

    def opened(self, *, has_lines: bool) -> None:
        """A port without DTR and RTS has no other way to reset it."""
        if not has_lines:
            self.power_on()

    def set_lines(self, *, dtr: bool, rts: bool) -> None:
        """RTS without DTR pulls EN low."""
        was_in_reset, self._is_in_reset = self._is_in_reset, rts and not dtr
        if was_in_reset and not self._is_in_reset:
            self.power_on()
