"""Sends the log of a command to stderr or a file, with no keys in it."""

import logging
import os
import sys

from host_agent.core.errors import AgentError
from host_agent.core.secrets import protect_environment, redact
from host_agent.settings import Settings
from host_agent.visible import visible


class _Redacting(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return visible(redact(super().format(record)))


class _Stderr:
    """Whatever stderr is at the time: `chat` replaces it, to print above its status line."""

    def write(self, text: str) -> None:
        sys.stderr.write(text)


def start_logging(settings: Settings) -> None:
    protect_environment()
    handler: logging.Handler = logging.StreamHandler(_Stderr())
    if path := settings.log_file:
        from device_tools.support.output_files import require_replaceable

        require_replaceable(path, "log")
        try:
            os.close(os.open(path, os.O_CREAT | os.O_WRONLY | os.O_APPEND, 0o600))
            handler = logging.FileHandler(path, encoding="utf-8")
        except OSError as error:
            raise AgentError(f"Cannot write the log to {path}: {error.strerror}.") from None
    handler.setFormatter(_Redacting("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    level = settings.log_level or ("info" if path else "error")
    # Below `warning`, libraries log whole URLs and messages.
    libraries_level = logging.WARNING if level in ("debug", "info", "warning") else logging.CRITICAL
    logging.basicConfig(handlers=[handler], level=libraries_level, force=True)
    logging.getLogger("host_agent").setLevel(level.upper())
