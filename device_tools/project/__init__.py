"""Finds out which files make up a project, and which board it asks for."""

from device_tools.project.kind import Kind
from device_tools.project.load import PathLike, Project, Target, load_project

__all__ = ["Kind", "PathLike", "Project", "Target", "load_project"]
