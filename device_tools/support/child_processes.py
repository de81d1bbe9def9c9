"""Starts programs that cannot outlive this process, even when it is killed outright."""

import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import psutil

if sys.platform == "win32":
    import ctypes
    from ctypes import wintypes

    _CREATE_SUSPENDED = 0x4
    _JOB_OBJECT_EXTENDED_LIMIT_INFORMATION = 9
    _JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE = 0x2000

    class _BasicLimits(ctypes.Structure):
        """JOBOBJECT_BASIC_LIMIT_INFORMATION."""

        _fields_ = (
            ("UserTimeLimits", ctypes.c_int64 * 2),
            ("LimitFlags", wintypes.DWORD),
            ("WorkingSetSizes", ctypes.c_size_t * 2),
            ("ActiveProcessLimit", wintypes.DWORD),
            ("Affinity", ctypes.c_size_t),
            ("Classes", wintypes.DWORD * 2),
        )

    class _ExtendedLimits(ctypes.Structure):
        """JOBOBJECT_EXTENDED_LIMIT_INFORMATION."""

        _fields_ = (("Basic", _BasicLimits), ("IoInfo", ctypes.c_uint64 * 6), ("Memory", ctypes.c_size_t * 4))

    @contextmanager
    def _in_group(command: str | Sequence[str], options: Any) -> Iterator["subprocess.Popen[bytes]"]:
        """Windows kills the processes of a job object when its last handle is closed."""
        kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)
        kernel32.CreateJobObjectW.restype = wintypes.HANDLE
        job = wintypes.HANDLE(kernel32.CreateJobObjectW(None, None))
        if not job:
            raise ctypes.WinError(ctypes.get_last_error())
        try:
            limits = _ExtendedLimits(_BasicLimits(LimitFlags=_JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE))
            kernel32.SetInformationJobObject(
                job, _JOB_OBJECT_EXTENDED_LIMIT_INFORMATION, ctypes.byref(limits), ctypes.sizeof(limits)
            )
            # Suspended, so that it starts nothing before it is in the job.
            flags = subprocess.CREATE_NO_WINDOW | _CREATE_SUSPENDED
            process = subprocess.Popen(command, creationflags=flags, **options)
            handle = wintypes.HANDLE(process._handle)  # type: ignore[attr-defined]
            kernel32.AssignProcessToJobObject(job, handle)
            ctypes.WinDLL("ntdll").NtResumeProcess(handle)
            yield process
        finally:
            kernel32.CloseHandle(job)

else:
    _WATCHDOG = ("/bin/sh", "-c", "read line; kill -s KILL -- -$$")

    @contextmanager
    def _in_group(command: str | Sequence[str], options: Any) -> Iterator["subprocess.Popen[bytes]"]:
        """A shell leads a new process group, and kills the group when our end of its stdin is closed."""
        quiet = subprocess.DEVNULL
        with subprocess.Popen(
            _WATCHDOG, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, env={}, process_group=0
        ) as watchdog:
            yield subprocess.Popen(command, process_group=watchdog.pid, **options)


@contextmanager
def child_process(
    command: str | Sequence[str], *, may_prompt: bool = False, **options: Any
) -> Iterator["subprocess.Popen[bytes]"]:
    """Starts a program with no window and no stdin. `options` are Popen's. Raises OSError.

    The program and all that it starts are killed when the block ends, or when this process does.
    The exception is one that `may_prompt` on a POSIX terminal, which only our own process group may read:
    it is killed only if it still runs when the block ends.
    """
    options["stdin"] = subprocess.DEVNULL
    with ExitStack() as stack:
        if may_prompt and os.name == "posix":
            process = subprocess.Popen(command, **options)
        else:
            process = stack.enter_context(_in_group(command, options))
        try:
            yield process
        finally:
            if process.poll() is None:
                kill_family(process.pid)
                process.wait()


def family_of(pid: int) -> "list[psutil.Process]":
    """A process and all its descendants."""
    import psutil

    try:
        parent = psutil.Process(pid)
        return [parent, *parent.children(recursive=True)]
    except psutil.Error:
        return []


def kill_family(pid: int) -> None:
    import psutil

    # Suspended first, so that none starts another program between the listing and the kill.
    for action in (psutil.Process.suspend, psutil.Process.kill):
        for member in family_of(pid):
            with suppress(psutil.Error):
                action(member)
