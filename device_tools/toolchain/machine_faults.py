"""Tells a compiler that failed for want of disk or memory, or was killed, from one that rejected the code."""

import re
import shutil
import sys
from pathlib import Path

from simulator.errors import MachineError

_LEAST_FREE_BYTES = 64 * 2**10
_ROOMY_BYTES = 32 * 2**20
"""More than the temporary files of a compiler, which it deletes when it fails."""
_WINDOWS_CRASHES = range(0xC0000000, 0xD0000000)
"""The exit codes that are an NTSTATUS error."""

_DISK = re.compile(
    r"no space left on device|disk quota exceeded|file too large|file size limit exceeded|input/output error"
    r"|not enough space on the disk|NoSpaceLeft|DiskQuota\b|FileTooBig|IO failure on output stream"
    r"|fatal error: (?:when writing output|error writing to|error closing|can't (?:write|close)) ",
    re.IGNORECASE,
)
_MEMORY = re.compile(
    r"out of memory|memory exhausted|cannot allocate memory|not enough memory|std::bad_alloc|OutOfMemory"
    r"|SystemResources|resource temporarily unavailable|failed to map segment|too many open files"
    r"|pthread_create failed|cannot map zero-fill pages|paging file is too small",
    re.IGNORECASE,
)
_KILLED = re.compile(
    r"(?:Killed|Terminated|Hangup|Interrupt|Bus error)(?: \(program | signal terminated program )"
    r"|terminated with signal (?:1|2|7|9|15)\b"
)
_CRASHED = re.compile(
    r"internal compiler error|terminated with signal|PLEASE submit a bug report|error while loading shared"
)
_ERROR_IN_THE_CODE = re.compile(
    r":\d+: (?:fatal )?[Ee]rror|undefined (?:reference|symbol)|multiple definition|duplicate symbol|region `"
)
# These lines can quote the user's own text or file names, such as `#error out of memory`.
_ABOUT_THE_CODE = re.compile(
    r"^\.+ |^\s|^In file included|: In |:\d+: +(?:error|warning|note|required)\b"
    r"|undefined (?:reference|symbol)|multiple definition|duplicate symbol|^>>>"
    r"|file not found|(?<!output to ): No such file or directory$"
    r"|^(?:/|[A-Z]:[/\\])[^:]*$",
    re.IGNORECASE,
)


def require_no_machine_fault(program: str, exit_code: int, messages: str, folder: Path) -> None:
    """Raises MachineError if this PC spoilt a program's run. `folder` is where the program wrote."""
    free_disk = f"Free some space for {folder}, or set AILY_LEX_CACHE to a folder that has some."
    # Not every program notices that a write failed.
    if _has_less_free(folder, _LEAST_FREE_BYTES):
        raise _fault(program, "the disk is full", free_disk)
    if exit_code == 0:
        return
    free_memory = "Close other programs, or raise the limit on memory, and try again."
    kinds = [(_DISK, free_disk), (_MEMORY, free_memory), (_KILLED, free_memory)]
    if _is_memory_limited():
        kinds.append((_CRASHED, free_memory))
    lines = [line for line in messages.split("\n") if not _ABOUT_THE_CODE.search(line)]
    for pattern, advice in kinds:
        if said := next(filter(pattern.search, lines), None):
            raise _fault(program, f"it said {said.strip()[-300:]!r}", advice)
    if exit_code < 0:
        import signal

        name = signal.strsignal(-exit_code) or "unknown"
        advice = free_disk if _DISK.search(name) else free_memory
        raise _fault(program, f"it was ended by signal {-exit_code} ({name})", advice)
    if exit_code in _WINDOWS_CRASHES:
        raise _fault(program, f"it was ended with status {exit_code:#x}", free_memory)
    # gcc's linker keeps its messages in a temporary file, so a full disk can leave no word of the cause.
    if not _ERROR_IN_THE_CODE.search(messages) and _has_less_free(folder, _ROOMY_BYTES):
        raise _fault(program, "the disk is nearly full", free_disk)


def _fault(program: str, reason: str, advice: str) -> MachineError:
    return MachineError(
        f"{Path(program).name} could not finish: {reason}. The project is not at fault. {advice}"
    )


def _has_less_free(folder: Path, least_bytes: int) -> bool:
    usage = shutil.disk_usage(folder)
    # Some network file systems give no sizes at all.
    return usage.total > 0 and usage.free < least_bytes


def _is_memory_limited() -> bool:
    """Under `ulimit -v` or `-d`, a compiler that is refused memory may simply crash."""
    if sys.platform == "win32":
        return False
    import resource

    limits = (resource.RLIMIT_AS, resource.RLIMIT_DATA)
    return any(resource.getrlimit(each)[0] != resource.RLIM_INFINITY for each in limits)
