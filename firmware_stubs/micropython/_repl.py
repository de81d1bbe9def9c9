"""The friendly, paste, raw and raw-paste REPL."""

import __main__
import _program
from _boot import VERSION, execute
from _console import edit_line, read_byte, read_some, write
from _host import call, facts, traceback_of

CTRL_A, CTRL_B, CTRL_C, CTRL_D, CTRL_E = range(1, 6)
WINDOW_BYTES = 128
_BLOCKS = (b"if", b"while", b"for", b"try", b"with", b"def", b"class", b"async")


def _compile_and_run(source, mode):
    _program.run(exec, _program.run(compile, source, "<stdin>", mode), __main__.__dict__)


def _run(source, mode="exec", end=b"", error=None):
    error = error or execute(_compile_and_run, source, mode)
    write(end)
    if error and not isinstance(error, SystemExit):
        print(traceback_of(error), end="")
    write(end)
    if isinstance(error, SystemExit):
        call("core.soft_reset")


def _raw_paste():
    write(b"R\x01" + WINDOW_BYTES.to_bytes(2, "little") + b"\x01")
    pieces, left = [], WINDOW_BYTES
    while True:
        piece = read_some(left, b"\x03\x04")
        if piece[-1] in (CTRL_C, CTRL_D):
            write(b"\x04")
            error = KeyboardInterrupt() if piece[-1] == CTRL_C else None
            return _run(b"".join(pieces) + piece[:-1], end=b"\x04", error=error)
        pieces.append(piece)
        left -= len(piece)
        if not left:
            write(b"\x01")
            left = WINDOW_BYTES


def _raw():
    banner, source = b"raw REPL; CTRL-B to exit\r\n>", b""
    write(banner)
    while True:
        source += read_some(256, b"\x01\x02\x03\x04")
        key = source[-1]
        if not CTRL_A <= key <= CTRL_D:
            continue
        code, source = source[:-1], b""
        if key == CTRL_B:
            return write(b"\r\n")
        if key == CTRL_D:
            write(b"OK")
            if not code:
                write(b"\r\n")
                call("core.soft_reset")
            _run(code, end=b"\x04")
            write(b">")
        elif key == CTRL_A and code == b"\x05A":
            _raw_paste()
            write(b">")
        elif key == CTRL_A:
            write(b"R\x00>" if len(code) == 2 and code[0] == CTRL_E else banner)


def _paste():
    write(b"\r\npaste mode; Ctrl-C to cancel, Ctrl-D to finish\r\n=== ")
    source = bytearray()
    while (byte := read_byte()) not in (CTRL_C, CTRL_D):
        source.append(byte)
        write(b"\r\n=== " if byte == 13 else bytes((byte,)))
    write(b"\r\n")
    if byte == CTRL_D:
        _run(bytes(source))


def _is_unfinished(source):
    depth, quote, at = 0, None, 0
    while at < len(source):
        mark = source[at : at + 1]
        if quote and source.startswith(quote, at):
            at += len(quote) - 1
            quote = None
        elif quote:
            at += mark == b"\\"
        elif mark in b"'\"":
            quote = mark * 3 if source.startswith(mark * 3, at) else mark
            at += len(quote) - 1
        elif mark == b"#":
            at = (source + b"\n").find(b"\n", at)
        else:
            depth += (mark in b"([{") - (mark in b")]}")
        at += 1
    if quote:
        return len(quote) == 3
    first_word = source.replace(b":", b" ").replace(b"(", b" ").split(b" ")[0]
    is_block = first_word in _BLOCKS or source.startswith(b"@")
    return depth > 0 or source.endswith(b"\\") or (is_block and bool(source.split(b"\n")[-1].strip()))


def _statement(line, history):
    source = line
    while _is_unfinished(source):
        indent = line[: len(line) - len(line.lstrip())] + b"    " * line.endswith(b":")
        line = edit_line(b"... ", indent, history)
        if line == CTRL_C:
            return write(b"\r\n")
        if isinstance(line, int):
            break
        source += b"\n" + line
    _run(source + b"\n", "single")


def _friendly():
    banner = '%s; %s\nType "help()" for more information.' % (VERSION, facts["machine"])
    print(banner)
    history = []
    while True:
        line = edit_line(b">>> ", b"", history)
        if line == CTRL_E:
            _paste()
        elif isinstance(line, int):
            write(b"\r\n")
            if line == CTRL_A:
                return
            if line == CTRL_B:
                print(banner)
            if line == CTRL_D:
                call("core.soft_reset")
        elif line:
            history = history[-7:] + [line]
            _statement(line, history)


def run(is_raw):
    while True:
        call("core.set_raw", is_raw)
        try:
            (_raw if is_raw else _friendly)()
            is_raw = not is_raw
        except (KeyboardInterrupt, MemoryError) as error:
            print(traceback_of(error), end="")
