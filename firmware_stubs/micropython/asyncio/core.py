"""Tasks and the loop. A task suspends by putting itself where something will wake it, and then yielding."""

import select
from time import ticks_add, ticks_diff, ticks_ms

from _host import report, wait_for


class CancelledError(BaseException):
    pass


class TimeoutError(Exception):
    pass


cur_task = None
_due = []
"""Tasks in the order of their times, and for one time in the order in which they were put here."""


def _schedule(task, delay_ms=0):
    task.due_ms = due_ms = ticks_add(ticks_ms(), delay_ms)
    task.parked_in = task.awaited = None
    place = len(_due)
    while place and ticks_diff(_due[place - 1].due_ms, due_ms) > 0:
        place -= 1
    _due.insert(place, task)


def _park(waiters):
    """`waiters` has `append` and `remove`."""
    waiters.append(cur_task)
    cur_task.parked_in = waiters


def _wake_all(waiters):
    while waiters:
        _schedule(waiters.pop(0))


class Task:
    def __init__(self, coro):
        self.coro = coro
        self.due_ms = self.cancellations = 0
        self.parked_in = self.awaited = None
        self.is_cancelled = self.is_retrieved = False
        self.ending = None
        """What ended it, which is a StopIteration if it returned."""
        self.waiters = []
        self.on_end = None

    def __repr__(self):
        return "<Task>"

    def done(self):
        return self.ending is not None

    def cancel(self):
        if self.done():
            return False
        if self is cur_task:
            raise RuntimeError("can't cancel self")
        task = self
        while task.awaited:
            task = task.awaited
        if task.parked_in is not None:
            task.parked_in.remove(task)
            _schedule(task)
        elif task in _due and ticks_diff(task.due_ms, ticks_ms()) > 0:
            _due.remove(task)
            _schedule(task)
        # As on a board, it is lost if it is passed on to the task that is running.
        task.is_cancelled = task is not cur_task
        task.cancellations += 1
        return True

    def __iter__(self):
        if not self.done():
            if self.on_end:
                raise RuntimeError("can't wait")
            _park(self.waiters)
            cur_task.awaited = self
            yield
        self.is_retrieved = True
        if isinstance(self.ending, StopIteration):
            return self.ending.value
        raise self.ending

    __await__ = __iter__

    def _step(self):
        try:
            if self.is_cancelled:
                self.is_cancelled = False
                self.coro.throw(CancelledError())
            else:
                self.coro.send(None)
        except (CancelledError, Exception) as ending:
            self.ending = ending
            self.is_retrieved = bool(self.waiters or self.on_end)
            if self.on_end:
                self.on_end(self)
            _wake_all(self.waiters)


class _StreamWaiters:
    """The tasks that wait for streams. Libraries know it as `_io_queue`."""

    def __init__(self):
        self.waiting = []

    def queue_read(self, stream):
        self._add(stream, select.POLLIN)

    def queue_write(self, stream):
        self._add(stream, select.POLLOUT)

    def _add(self, stream, event):
        assert not any(each[0] is stream and each[1] == event for each in self.waiting)
        self.waiting.append((stream, event, cur_task))
        cur_task.parked_in = self

    def remove(self, task):
        self.waiting = [each for each in self.waiting if each[2] is not task]

    def wake_ready(self):
        for stream, event, task in self.waiting:
            if select._events(stream, event):
                self.remove(task)
                _schedule(task)


_io_queue = _StreamWaiters()


class _Sleep:
    """It can be awaited. As on a board, it is no coroutine, so it cannot be a task."""

    def __init__(self, at_ms):
        self._at_ms = at_ms

    def __iter__(self):
        _schedule(cur_task, ticks_diff(self._at_ms, ticks_ms()))
        yield


def sleep_ms(t):
    # As on a board, the time counts from the call and not from the await.
    return _Sleep(ticks_add(ticks_ms(), max(0, t)))


def sleep(t):
    return sleep_ms(int(t * 1000))


def create_task(coro):
    if not hasattr(coro, "send"):
        raise TypeError("coroutine expected")
    task = Task(coro)
    _schedule(task)
    return task


def _as_task(awaitable):
    return awaitable if isinstance(awaitable, Task) else create_task(awaitable)


def current_task():
    if cur_task is None:
        raise RuntimeError("no running event loop")
    return cur_task


def _is_any_due():
    _io_queue.wake_ready()
    return _due and ticks_diff(_due[0].due_ms, ticks_ms()) <= 0


def _next_task(has_main):
    """Idles until one is due. None if there is no main task and none ever could be."""
    while not _is_any_due():
        if _due:
            wait_for(_is_any_due, ticks_diff(_due[0].due_ms, ticks_ms()))
        elif _io_queue.waiting or has_main:
            wait_for(_is_any_due)
        else:
            return None
    return _due.pop(0)


def run_until_complete(main_task=None):
    global cur_task
    while True:
        cur_task = None
        task = cur_task = _next_task(main_task and not main_task.done())
        if task is None:
            return None
        if task.done():
            if not task.is_retrieved:
                message = "Task exception wasn't retrieved"
                Loop.call_exception_handler({"message": message, "exception": task.ending, "future": task})
            continue
        task._step()
        if not task.done():
            continue
        if task is main_task:
            cur_task = None
            if isinstance(task.ending, StopIteration):
                return task.ending.value
            raise task.ending
        if not (task.is_retrieved or isinstance(task.ending, (StopIteration, CancelledError))):
            # Those that are due now get a turn in which to await it.
            _schedule(task)


def run(coro):
    return run_until_complete(create_task(coro))


async def _nothing():
    pass


class Loop:
    """There is one loop, and it is this class itself."""

    _handler = None
    _stopper = None

    @staticmethod
    def create_task(coro):
        return create_task(coro)

    @staticmethod
    def run_forever():
        Loop._stopper = Task(_nothing())
        run_until_complete(Loop._stopper)

    @staticmethod
    def run_until_complete(aw):
        return run_until_complete(_as_task(aw))

    @staticmethod
    def stop():
        if Loop._stopper:
            _schedule(Loop._stopper)
            Loop._stopper = None

    @staticmethod
    def close():
        """As on a board, there is nothing to release."""

    @staticmethod
    def set_exception_handler(handler):
        Loop._handler = handler

    @staticmethod
    def get_exception_handler():
        return Loop._handler

    @staticmethod
    def default_exception_handler(loop, context):
        print(context["message"])
        print("future:", context["future"], "coro=", context["future"].coro)
        report(context["exception"])

    @staticmethod
    def call_exception_handler(context):
        (Loop._handler or Loop.default_exception_handler)(Loop, context)


def get_event_loop(runq_len=0, waitq_len=0):
    return Loop


def new_event_loop():
    _due.clear()
    _io_queue.waiting = []
    return Loop
