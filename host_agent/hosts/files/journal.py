"""Makes every change to files, and remembers it by turn so that it can be listed and undone."""

import os
import stat
import threading
from collections.abc import Callable, Sequence
from itertools import takewhile
from pathlib import Path

from host_agent.core.errors import ToolError
from host_agent.hosts.files.disk import check_size, check_writable, kind_of, list_folder, replace_file
from host_agent.hosts.files.snapshots import (
    MOST_KEPT_BYTES,
    Held,
    NotSaved,
    Place,
    RemotePath,
    Snapshot,
    Snapshots,
    Step,
    remove,
    snapshot_of,
)
from host_agent.hosts.files.undo_file import UndoFile
from host_agent.hosts.files.workspace import Workspace, real_path
from host_agent.hosts.results import Change

MOST_DELETED_PATHS = 10_000
_MOST_NAMES_LISTED = 20


def plan_deletion(real: Path, path: str, recursive: bool) -> list[Path]:
    """The paths that a deletion removes, parents first. Refuses what could not be put back."""
    doomed, total_bytes = [real], 0
    for each in doomed:
        status = each.lstat()
        kind = kind_of(status)
        total_bytes += status.st_size if kind == "file" else 0
        if kind == "folder":
            doomed += [each / entry.name for entry in list_folder(each)]
        if len(doomed) > 1 and not recursive:
            raise ToolError(f"{path} is a folder that is not empty. Set recursive to delete all of it.")
        if not os.access(each.parent, os.W_OK):
            raise ToolError(f"Nothing was deleted: the folder {each.parent} is read-only.")
        if kind == "other":
            problem = f"{each.name} is a device, pipe, socket or junction"
        elif total_bytes > MOST_KEPT_BYTES or len(doomed) > MOST_DELETED_PATHS:
            problem = f"it holds more than {MOST_KEPT_BYTES >> 20} MiB or {MOST_DELETED_PATHS} paths"
        else:
            continue
        raise ToolError(f"Nothing was deleted, because deleting {path} could not be undone: {problem}.")
    return doomed


class Journal:
    """The file changes of each turn. Its methods block, and may be called from any thread."""

    def __init__(self, workspace: Workspace, on_board_change: Callable[[str], None] | None = None) -> None:
        self._workspace, self._on_board_change = workspace, on_board_change
        self._snapshots = Snapshots()
        self._turns: list[list[Step]] = [[]]
        self._lock = threading.RLock()
        self._file: UndoFile | None = None

    def keep_in(self, path: Path) -> None:
        with self._lock:
            self._file = UndoFile(path, self._workspace.root, self._snapshots)
            self._turns.insert(0, self._file.read())

    def _note(self, step: Step) -> None:
        self._turns[-1].append(step)
        if self._file:
            self._file.write(self._turns[-1], is_same_turn=len(self._turns[-1]) > 1)

    def begin_turn(self) -> None:
        if self._turns[-1]:
            self._turns.append([])

    def write(self, real: Path, path: str, content: bytes) -> None:
        check_size(len(content), path)
        with self._lock:
            check_writable(real, path)
            before = self._snapshots.take(real)
            if before and before.kind != "file":
                raise ToolError(f"{path} is a broken link or too large, so replacing it could not be undone.")
            digest = self._snapshots.keep(content)
            if before and before.digest == digest:
                return
            self.make_folder(real.parent)
            replace_file(real, content, before.mode if before else None)
            after = Snapshot("file", stat.S_IMODE(real.stat().st_mode), digest)
            self._note(Step(real, before, after))

    def make_folder(self, real: Path) -> bool:
        with self._lock:
            missing = list(takewhile(lambda folder: not folder.is_dir(), (real, *real.parents)))
            for folder in reversed(missing):
                if folder.exists():
                    raise ToolError(f"{self._workspace.name(folder)} is a file, so it cannot be a folder.")
                folder.mkdir()
                self._note(Step(folder, None, self._snapshots.take(folder)))
            return bool(missing)

    def delete(self, doomed: Sequence[Path]) -> list[Change]:
        with self._lock:
            steps = [Step(path, self._take_to_delete(path), None) for path in doomed]
            for path, step in zip(reversed(doomed), reversed(steps), strict=True):
                if step.before:
                    remove(path, step.before)
                    self._note(step)
            return [self._as_change(step) for step in steps if step.before]

    def record(self, place: RemotePath, before: Held | None, after: Held | None) -> Change:
        """Remember a change that the caller has made on a board."""
        with self._lock:
            kept = [each and Snapshot(each[0], 0, self._snapshots.keep(each[1])) for each in (before, after)]
            self._note(step := Step(place, *kept))
            if self._on_board_change and after:
                self._on_board_change(str(place))
            return self._as_change(step)

    def _name(self, path: Place) -> str:
        return self._workspace.name(path) if isinstance(path, Path) else str(path)

    def _held(self, snapshot: Snapshot | None) -> Held | None:
        return (snapshot.kind, self._snapshots.content(snapshot) or b"") if snapshot else None

    def _take_to_delete(self, path: Path) -> Snapshot | None:
        snapshot = self._snapshots.take(path)
        if _has_moved(path) or (snapshot and snapshot.kind == "other"):
            raise ToolError(f"Nothing was deleted: {self._workspace.name(path)} changed meanwhile.")
        return snapshot

    def changes(self) -> list[Change]:
        with self._lock:
            net: dict[Place, Step] = {}
            for step in (step for turn in self._turns for step in turn):
                net[step.path] = Step(step.path, net.get(step.path, step).before, step.after)
            return [
                self._as_change(step, is_outdated=_is_outdated(step))
                for step in sorted(net.values(), key=lambda each: Path(str(each.path)))
                if step.before != step.after
            ]

    def _as_change(self, step: Step, is_outdated: bool = False) -> Change:
        known = step.after or step.before
        assert known
        before, after = map(self._snapshots.content, (step.before, step.after))
        return Change(self._name(step.path), known.kind, before, after, is_outdated)

    def undo(self) -> str:
        with self._lock:
            self._turns = [turn for turn in self._turns if turn] or [[]]
            if not self._turns[-1]:
                raise ToolError("There is nothing to undo: no change by the file tools is left.")
            outcomes: dict[Place, str] = {}
            failed: list[Step] = []
            for step in reversed(self._turns[-1]):
                outcome = outcomes.get(step.path, "Restored")
                if any(step.path == each.path for each in failed):
                    failed.append(step)
                elif outcome in ("Restored", "Removed"):
                    try:
                        outcomes[step.path] = self._revert(step, is_latest=step.path not in outcomes)
                    except OSError as error:
                        outcomes[step.path] = f"Not restored, so undo again later ({error.strerror})"
                        failed.append(step)
            self._turns[-1:] = [failed[::-1], []]
            if self._file:
                self._file.write(next(filter(None, reversed(self._turns)), ()))
            return self._report(outcomes)

    def _revert(self, step: Step, is_latest: bool) -> str:
        left = "Left alone, as changed since" if is_latest else "Restored only as far as a change by others"
        done = "Restored" if step.before else "Removed"
        if isinstance(step.path, NotSaved):
            return "Not restored, since no copy is saved of a board's file or of one that holds a key"
        if not isinstance(step.path, Path):
            return done if step.path.swap(self._held(step.after), self._held(step.before)) else left
        if _has_moved(step.path):
            return left
        now = snapshot_of(step.path)
        if now not in (step.before, step.after):
            return left
        if step.before and now != step.before:
            self._snapshots.restore(step.path, step.before)
        elif now and not step.before:
            if now.kind == "folder" and any(step.path.iterdir()):
                return left
            remove(step.path, now)
        return done

    def _report(self, outcomes: dict[Place, str]) -> str:
        sentences = []
        for outcome in sorted(set(outcomes.values()), reverse=True):
            names = sorted(self._name(path) for path, each in outcomes.items() if each == outcome)
            shown = names[:_MOST_NAMES_LISTED] if outcome in ("Restored", "Removed") else names
            more = f" and {len(names) - len(shown)} more" if shown != names else ""
            sentences.append(f"{outcome}: {', '.join(shown)}{more}.")
        return "\n".join(sentences)


def _is_outdated(step: Step) -> bool:
    """Whether the file has changed since. A board is not asked, since that would stop its program."""
    return isinstance(step.path, Path) and (_has_moved(step.path) or snapshot_of(step.path) != step.after)


def _has_moved(path: Path) -> bool:
    """Whether a folder on the way has become a link."""
    return real_path(path.parent) != path.parent
