"""Walks a tree of folders, and follows the links in it."""

import os
from collections.abc import Iterator
from pathlib import Path

from device_tools.errors import ProjectError
from device_tools.support.project_files import require_inside
from simulator.support.job import Job

MOST_LINKED_FOLDERS = 20_000
"""Links to folders of links multiply, even without a loop."""


def walk(root: Path, job: Job) -> Iterator[tuple[Path, list[str], list[str]]]:
    """As `os.walk`, sorted and without hidden names. The caller may shorten each list of subfolders.

    A link back to a folder on the way from `root`, or above one, is not followed. Guarded folders are
    left out. Raises OSError, or ProjectError for a link that leads out of the job's folders.
    """
    waiting: list[tuple[Path, tuple[Path, ...]]] = [(root, (root.resolve(),))]
    linked = 0
    while waiting:
        folder, way = waiting.pop()
        with os.scandir(folder) as found:
            listed = {entry.name: entry for entry in found if entry.name[0] != "."}
        # Unlike DirEntry.is_dir, this takes a link to itself for no folder.
        folders = sorted(name for name, entry in listed.items() if os.path.isdir(entry))  # noqa: PTH112
        yield folder, folders, sorted(listed.keys() - set(folders))
        for inner in (folder / name for name in reversed(folders)):
            real = inner.resolve()
            if job.is_guarded(real) or any(each.is_relative_to(real) for each in way):
                continue
            if real != way[0] / inner.relative_to(root):
                require_inside(inner, job)
                linked += 1
            if linked > MOST_LINKED_FOLDERS:
                raise ProjectError(f"The links in {root} lead to more than {MOST_LINKED_FOLDERS} folders.")
            waiting.append((inner, (*way, real)))
