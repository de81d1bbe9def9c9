"""How a user gets the packages of an optional extra."""

import sys


def install_line(extra: str) -> str:
    """The command that adds an extra to the running Python.

    It names the extra's packages, since `pip install "aily-lex[extra]"` may look for aily-lex in an index.
    """
    from importlib.metadata import requires

    listed = (requirement.partition(";") for requirement in requires("aily-lex") or ())
    packages = " ".join(f'"{package.strip()}"' for package, _, marker in listed if f"'{extra}'" in marker)
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    return f"{python} -m pip install {packages}"
