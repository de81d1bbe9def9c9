"""Brings a board's files in line with a project's. It deletes none."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from device_tools.errors import DeviceToolsError
from device_tools.repl.files import BoardFiles, board_path, draft_of
from device_tools.support.upload_progress import Progress


class Shadowed(DeviceToolsError):
    """A file on the board would run in place of one of the project's."""


@dataclass(frozen=True)
class Synced:
    written: Mapping[PurePosixPath, bytes]
    notes: tuple[str, ...]


def sync(board: BoardFiles, files: Mapping[str, bytes], progress: Progress) -> Synced:
    """`files` are by their paths from the root. Raises Shadowed."""
    wanted = {board_path(name): content for name, content in files.items()}
    folders = sorted({path.parent for path in wanted} | {board_path("")})
    for folder in folders:
        board.make_folder(folder)
    present = {entry.path: entry for folder in folders for entry in board.list(folder)}
    others = present.keys() - wanted.keys()
    _refuse_rivals(wanted, others)
    changed = {}
    for path, content in wanted.items():
        entry = present.get(path)
        if entry and entry.is_folder:
            raise IsADirectoryError(0, "it is a folder there", str(path))
        if not (entry and entry.size_bytes == len(content) and board.holds(path, content)):
            changed[path] = content
        elif draft_of(path) in present:
            board.drop_draft(path)
    total_bytes, sent_bytes = sum(map(len, changed.values())), 0

    def on_sent(count: int) -> None:
        nonlocal sent_bytes
        sent_bytes += count
        progress.advance("Writing", 100 * sent_bytes // max(1, total_bytes))

    if changed:
        board.write(changed, on_sent)
    notes = [
        f"The board's own {path} was kept, and runs at each start."
        for path in map(board_path, ("boot.py", "main.py"))
        if path in others
    ]
    return Synced(changed, tuple(notes))


def _refuse_rivals(wanted: Iterable[PurePosixPath], others: Collection[PurePosixPath]) -> None:
    problems = [
        f"The board's own {rival} would be imported instead of the project's {path}."
        for path in wanted
        for rival in _rivals(path)
        if rival in others
    ]
    if problems:
        advice = (
            "Delete or rename it on the board, as with mpremote rm, and flash again. No file was written."
        )
        raise Shadowed(" ".join([*problems, advice]))


def _rivals(path: PurePosixPath) -> list[PurePosixPath]:
    """What `import` finds first: a source before its .mpy, and the root before /lib."""
    if path.suffix not in (".py", ".mpy"):
        return []
    rivals = [path.with_suffix(".py")]
    if path.parent == PurePosixPath("/lib"):
        rivals += [PurePosixPath("/", path.stem + suffix) for suffix in (".py", ".mpy")]
    return rivals
