"""Package-level names that are imported on first use, so that importing a package stays cheap."""

import sys
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module


def lazy_exports(package: str, exports: Mapping[str, Sequence[str]]) -> Callable[[str], object]:
    """Return the ``__getattr__`` of ``package``, and set its ``__all__``.

    ``exports`` maps each module, named relative to the package, to the names that it provides.
    """
    modules = {name: module for module, names in exports.items() for name in names}
    vars(sys.modules[package])["__all__"] = list(modules)

    def exported(name: str) -> object:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(f"{package}.{modules[name]}"), name)

    return exported
