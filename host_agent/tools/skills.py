"""The built-in skills: the loop from a request to proven firmware, and what each kind of project needs."""

from importlib.resources import files

from host_agent.core.skills import Skill

_DESCRIPTIONS = {
    "firmware-loop": "For any firmware task.",
    "scenarios": "Every scenario step, and how to write checks that catch bugs.",
    "wiring": "diagram.json in full, and how to mend wiring findings.",
    "abs": "The ABS text form of blocks. Load it before write_blocks.",
    "project-kinds": "Choosing a board and a language.",
    "esp32-and-pico": "Load it before you write an ESP32 sketch, MicroPython or network code.",
}


def read_skill(name: str) -> str:
    return (files("host_agent") / "skills" / f"{name}.md").read_text("utf-8").strip()


def get_builtin_skills() -> list[Skill]:
    """A skill of the same name that is registered later replaces one."""
    return [Skill(name, description, read_skill(name)) for name, description in _DESCRIPTIONS.items()]
