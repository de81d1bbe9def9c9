"""The catalog reads the parts' types from their text, which must agree with their classes."""

import subprocess
import sys
from importlib import import_module
from pkgutil import iter_modules

import simulator.parts
from simulator.parts.catalog import PART_TYPES, find_part


def test_the_catalog_has_each_type_of_each_class_once():
    modules = [
        import_module(f"simulator.parts.{each.name}") for each in iter_modules(simulator.parts.__path__)
    ]
    classes = {each for module in modules for each in vars(module).values() if isinstance(each, type)}
    declared = [(name, kind) for kind in classes for name in vars(kind).get("types", ())]
    assert sorted(name for name, _ in declared) == sorted(PART_TYPES)
    assert all(find_part(name) is kind for name, kind in declared)


def test_finding_one_part_imports_no_other():
    program = "import sys, simulator.parts.catalog as c; c.find_part('wokwi-led'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert {each for each in PART_TYPES.values() if f"simulator.parts.{each}" in loaded} == {"led"}
