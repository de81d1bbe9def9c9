"""Finds out which files make up a project, and which board it asks for."""

from typing import TYPE_CHECKING

from device_tools.support.exports import lazy_exports

if TYPE_CHECKING:
    from device_tools.project.kind import Kind as Kind
    from device_tools.project.load import PathLike as PathLike
    from device_tools.project.load import Project as Project
    from device_tools.project.load import Target as Target
    from device_tools.project.load import load_project as load_project
else:
    __getattr__ = lazy_exports(
        __name__, {"kind": ["Kind"], "load": ["PathLike", "Project", "Target", "load_project"]}
    )
