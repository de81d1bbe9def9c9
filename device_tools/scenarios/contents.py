"""The bodies and payloads that network steps send, and the checks that they make on those that come."""

import json
import math
from typing import TYPE_CHECKING

from device_tools.scenarios.values import Value
from simulator.errors import InputError

if TYPE_CHECKING:
    import regex

CHECK_KEYS = ("contains", "regex", "json", "tolerance")
_MOST_SEARCH_S = 2


def bytes_of(value: Value | None) -> bytes:
    """Text, or a list of bytes."""
    if value is None or value.content == []:
        return b""
    if isinstance(value.content, list):
        return bytes(each.whole(255) for each in value.entries())
    return value.wording(may_be_empty=True).encode()


def headers_of(step: Value) -> dict[str, str]:
    headers = step.get("headers")
    return (
        {name: each.wording(may_be_empty=True) for name, each in headers.mapping().items()} if headers else {}
    )


def parse_json(data: bytes) -> object:
    """Ellipsis for what is not JSON."""
    try:
        return json.loads(data)
    except (ValueError, RecursionError):
        return ...


class ContentCheck:
    """A check on an HTTP body or an MQTT payload.

    All that the step gives must hold. `whole_key` is its key for the whole content.
    """

    def __init__(self, step: Value, whole_key: str | None) -> None:
        whole = step.get(whole_key) if whole_key else None
        contains, self._regex, self._json, tolerance = map(step.get, CHECK_KEYS)
        self._whole = bytes_of(whole) if whole else None
        self._part = contains.wording().encode() if contains else b""
        self._tolerance = tolerance.number(0) if tolerance else 0
        self._pattern: regex.Pattern[str] | None = None
        if self._regex:
            from device_tools.serial.waits import compile_awaited

            text = self._regex.wording()
            with self._regex.blamed():
                self._pattern = compile_awaited(text)
        if self._json and not self._json.mapping():
            raise self._json.error("json names nothing to check. Write 'json: {temp: 24}'.")
        if tolerance and not self._json:
            raise tolerance.error("tolerance applies only to the numbers in json.")
        phrases = (
            whole and f" = {str(whole)!r}",
            contains and f" containing {str(contains)!r}",
            self._regex and f" matching /{self._regex}/",
            self._json and f" with JSON {self._json}",
            tolerance and f" ± {tolerance}",
        )
        self.summary = "".join(str(each) for each in phrases if each)

    def holds(self, data: bytes) -> bool:
        if self._whole not in (None, data) or self._part not in data:
            return False
        if self._regex and self._pattern:
            try:
                if not self._pattern.search(data.decode(errors="replace"), timeout=_MOST_SEARCH_S):
                    return False
            except TimeoutError:
                raise self._regex.error("the pattern takes too long to match. Simplify it.") from None
        return not self._json or self._fits(self._json, parse_json(data))

    def _fits(self, wanted: Value, actual: object) -> bool:
        """What the JSON has decides how the scenario's text is read. An object may have further keys."""
        match wanted.content, actual:
            case dict() as fields, dict():
                return all(key in actual and self._fits(each, actual[key]) for key, each in fields.items())
            case list() as items, list():
                return len(items) == len(actual) and all(map(self._fits, items, actual))
            case str(), str():
                return wanted.wording(may_be_empty=True) == actual
            case str() as text, bool() | None:
                return text.lower() == json.dumps(actual)
            case str() as text, int() | float() if not text.isalpha():
                try:
                    return math.isclose(
                        wanted.number(), actual, rel_tol=0, abs_tol=self._tolerance * 1.000001
                    )
                except (InputError, OverflowError):
                    return False
        return False
