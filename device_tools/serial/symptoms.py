"""Recognises common troubles in what a board sends."""

import codecs
import re

from device_tools.serial.panics import ABORTS, BROWNOUT, PANIC

_SAMPLE_CHARS = 32
_NOISY_SHARE = 0.3
_NOISE = re.compile(r"[\x00-\x06\x0e-\x1a\x1c-\x1f\x7f-\x9f\ufffd]")
_LONGEST_LINE_CHARS = 1000
_LOOP_BOOTS, _LOOP_WITHIN_S = 3, 30.0
# The ROM's first line. Waking from deep sleep is a boot too, but a wanted one.
_BOOT = re.compile(r"rst:0x[0-9a-f]+ \((?!DEEPSLEEP|DSLEEP)(\w+)\)")
_ADVICE = {
    PANIC: "The ESP32 panicked: {}. Give the Backtrace addresses and the program's .elf to addr2line.",
    **dict.fromkeys(ABORTS, "The ESP32 panicked: {}."),
    BROWNOUT: "The supply voltage fell too low. Try another cable or port, and power motors separately.",
    "waiting for download": (
        "The ESP32 is in download mode and runs no program. Let go of BOOT, and reset it."
    ),
}
_SIGNS = [(re.compile(sign), advice) for sign, advice in _ADVICE.items()]


class Symptoms:
    """Finds panics, boot loops and a wrong baud rate in serial text. Each is told once, until `restart`."""

    def __init__(self, baud: int) -> None:
        self._baud = baud
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._sample = self._line = ""
        self._boots_s: list[float] = []
        self._told: set[str] = set()

    def restart(self) -> None:
        """After a reset on purpose, which is no sign of a loop."""
        self._boots_s.clear()
        self._told.clear()

    def notice(self, data: bytes, at_s: float) -> list[str]:
        text = self._decoder.decode(data)
        lines, _, rest = (self._line + text).rpartition("\n")
        self._line = rest[-_LONGEST_LINE_CHARS:]
        found = {
            advice: advice.format(*match.groups("cause unknown"))
            for sign, advice in _SIGNS
            if (match := sign.search(lines))
        }
        if self._is_noise(text):
            usual = " or ".join(str(each) for each in (9600, 115200) if each != self._baud)
            found["baud"] = (
                f"This is not UTF-8 text. If it should be, {self._baud} is probably the wrong baud rate: "
                f"use the one in Serial.begin(), often {usual}."
            )
        for cause in _BOOT.findall(lines):
            self._boots_s = [*self._boots_s, at_s][-_LOOP_BOOTS:]
            if len(self._boots_s) == _LOOP_BOOTS and at_s - self._boots_s[0] < _LOOP_WITHIN_S:
                found["loop"] = (
                    f"The board is in a boot loop ({cause}). Read the lines before each rst: line."
                )
        news = [message for kind, message in found.items() if kind not in self._told]
        self._told.update(found)
        return news

    def _is_noise(self, text: str) -> bool:
        self._sample += text
        if len(self._sample) < _SAMPLE_CHARS:
            return False
        sample, self._sample = self._sample, ""
        return len(_NOISE.findall(sample)) > _NOISY_SHARE * len(sample)
