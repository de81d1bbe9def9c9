"""The commands that install the AVR compiler and the Arduino core on each system."""

import platform
import sys

_CORE = "core update-index", "core install arduino:avr"


def _with_arduino_cli(install: str, program: str = "arduino-cli") -> str:
    return " && ".join([install, *(f"{program} {step}" for step in _CORE)])


INSTALL_LINES = {
    "Debian, Ubuntu": "sudo apt-get install gcc-avr avr-libc arduino-core-avr",
    "Fedora, other Linux": _with_arduino_cli(
        "curl -fsSL https://raw.githubusercontent.com/arduino/arduino-cli/master/install.sh | sh",
        "bin/arduino-cli",
    ),
    "Arch": _with_arduino_cli("sudo pacman -S arduino-cli"),
    "macOS": _with_arduino_cli("brew install arduino-cli"),
    # A running terminal does not see the new PATH, and Windows PowerShell 5 has no &&.
    "Windows": "winget install ArduinoSA.CLI\nthen, in a new terminal: arduino-cli core install arduino:avr",
}


def this_system() -> str:
    """The key of `INSTALL_LINES` for this machine."""
    if system := {"win32": "Windows", "darwin": "macOS"}.get(sys.platform):
        return system
    try:
        release = platform.freedesktop_os_release()
    except OSError:
        release = {}
    family = f"{release.get('ID', '')} {release.get('ID_LIKE', '')}".split()
    if "debian" in family or "ubuntu" in family:
        return "Debian, Ubuntu"
    return "Arch" if "arch" in family else "Fedora, other Linux"


def install_advice() -> str:
    return (
        f"Install it with: {INSTALL_LINES[this_system()]}\n"
        "Or install 'Arduino AVR Boards' in the Arduino IDE, or an Uno board in aily-blockly."
    )
