"""The plain PWM outputs of the motor-control peripheral. The sketch's side keeps their settings."""

from simulator.api_level.sketch.host import Api
from simulator.api_level.sketch.pads import Pads

MCPWM = "MCPWM"


class Mcpwm(Api):
    def open(self, pin: int) -> bool:
        return self.boot.api(Pads).claim(pin, MCPWM, as_output=True) is not None

    def show(self, pin: int, period_ns: int, high_ns: int) -> None:
        pad = self.boot.api(Pads).all[pin]
        if pad.owner == MCPWM:
            pad.gpio.set_pwm(period_ns, high_ns)
