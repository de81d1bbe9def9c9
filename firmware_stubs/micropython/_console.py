"""The serial port as `sys.stdin`, `sys.stdout` and `input`."""

import io

import _program
from _host import call, send, wait_for

POLL_REQUEST, READABLE, WRITABLE = 3, 1, 4
_ends_in_return = False


def set_interrupt_byte(byte):
    call("core.set_interrupt_byte", byte)


def read_some(most, endings=b""):
    """At least one byte."""
    return wait_for(lambda: call("core.read", most, list(endings)))


def read_byte():
    return read_some(1)[0]


def write(data):
    send("core.write", data)


class _Bytes(io.IOBase):
    def read(self, count):
        data = b""
        while len(data) < count:
            data += read_some(count - len(data))
        return data

    def readinto(self, buffer, count=None):
        count = len(buffer) if count is None else min(count, len(buffer))
        buffer[:count] = _Bytes.read(self, count)
        return count

    def readline(self):
        line = b""
        while not line.endswith(b"\n"):
            line += read_some(256, b"\n")
        return line

    def write(self, data, count=None):
        data = memoryview(data)[:count]
        write(data)
        return len(data)

    def ioctl(self, request, wanted):
        if request == POLL_REQUEST:
            return wanted & (WRITABLE | READABLE * (call("core.waiting") > 0))
        return 0


class _Text(_Bytes):
    buffer = _Bytes()

    def read(self, count):
        text = ""
        while len(text) < count:
            first = read_some(1)
            more = (first[0] >= 0xC0) + (first[0] >= 0xE0) + (first[0] >= 0xF0)
            text += (first + self.buffer.read(more)).decode()
        return text.replace("\r", "\n")

    def readline(self):
        line = b""
        while not line.endswith(b"\n"):
            line += read_some(256, b"\r\n").replace(b"\r", b"\n")
        return _program.make(bytes.decode, line)

    def write(self, data):
        data = bytes(memoryview(data))
        write(data.replace(b"\n", b"\r\n"))
        return len(data)

    def __iter__(self):
        return self

    def __next__(self):
        return self.readline()


stdin, stdout = _Text(), _Text()


def edit_line(prompt, line=b"", history=()):
    """The line that is typed after `line`, or the number of the control key that ended it.

    As on a chip, what is not ASCII is dropped.
    """
    global _ends_in_return
    write(prompt + line)
    recalled = len(history)
    while True:
        byte = read_byte()
        follows_return, _ends_in_return = _ends_in_return, byte == 13
        if byte == 13 or (byte == 10 and not follows_return):
            write(b"\r\n")
            return line
        if byte == 3 or (1 <= byte <= 5 and not line):
            return byte
        if byte in (8, 127) and line:
            line = line[:-1]
            write(b"\b\x1b[K")
        elif byte == 27:
            step = {b"[A": -1, b"[B": 1}.get(stdin.buffer.read(2), 0)
            if step and 0 <= recalled + step < len(history):
                recalled += step
                write(b"\b" * len(line) + b"\x1b[K" + history[recalled])
                line = history[recalled]
        elif byte == 9 or 32 <= byte < 127:
            typed = b"    " if byte == 9 else bytes((byte,))
            line += typed
            write(typed)


def input(prompt=""):
    print(prompt, end="")
    while True:
        line = edit_line(b"")
        if line == 3:
            raise KeyboardInterrupt
        if line == 4:
            raise EOFError
        if isinstance(line, bytes):
            return line.decode()
