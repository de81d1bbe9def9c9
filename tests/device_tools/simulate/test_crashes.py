"""What a real board would hide is reported at the user's own line, and sound programs are left alone."""

import pickle
import random
import re
import subprocess
import sys
from itertools import product

import pytest

from device_tools.reports.simulation import describe
from device_tools.scenarios.reader import read_scenario
from device_tools.scenarios.report import describe as describe_scenario
from device_tools.simulate import simulate
from device_tools.simulate.prepare import prepare
from device_tools.simulate.supervisor import Watch
from simulator.errors import FirmwareCrash

MS = 1_000_000
PRELUDE = "#define APART __attribute__((noinline))\nvolatile int one = 1;\n"


@pytest.fixture
def project(tmp_path):
    (tmp_path / "我的 项目").mkdir()
    return tmp_path / "我的 项目"


def _run(project, sketch, duration_ms=100, **options):
    loop = "" if "void loop" in sketch else "\nvoid loop() {}"
    (project / "主.ino").write_text(PRELUDE + sketch + loop, encoding="utf-8")
    return simulate(project, duration_ns=duration_ms * MS, **options)


def _own_lines(project, position):
    """The marks, such as `// A`, on the user's lines that are in progress, without repeats."""
    lines = [
        (project / each.file).read_text(encoding="utf-8").split("\n")[each.line - 1]
        for each in position.locations
        if each.is_own
    ]
    return "".join(dict.fromkeys(line.partition("// ")[2] or "?" for line in lines))


CRASHES = {
    "recursion": (
        """APART int down(int n) { volatile char pad[9]; pad[0] = n; return down(n + one) + pad[0]; } // A
        void setup() {
          one = down(0); // B
        }""",
        "ran into the global variables",
        "AB",
    ),
    "a large local array": (
        """volatile char global[900];
        APART void fill() { volatile char local[1500]; local[one] = global[one]; } // A
        void setup() {
          fill(); // B
        }""",
        "ran into the global variables",
        "AB",
    ),
    "a local array larger than the RAM": (
        """APART void fill() { volatile char local[3000]; local[one] = 1; delay(1); } // A
        void setup() {
          fill(); // B
        }""",
        "the stack left the RAM .* a large local array",
        "AB",
    ),
    "a heap that grows": (
        """void *volatile kept;
        APART void work() { volatile char local[300]; local[one] = 1; } // A
        void setup() {}
        void loop() {
          kept = malloc(20);
          work(); // B
        }""",
        "ran into the heap",
        "AB",
    ),
    "a null pointer": (
        """void (*volatile callback)();
        struct Button { void press() {
          callback(); // A
        } };
        void setup() {
          Button().press(); // B
        }""",
        r"in Button::press\(\) at 主.ino:5, .* null pointer",
        "AB",
    ),
    "a bad pointer": (
        """void setup() {
          ((void (*)()) (0x3000 + one))(); // A
        }""",
        "jumped to address 0x6002, outside the program",
        "A",
    ),
    "an overwritten return address": (
        """APART void copy() { char text[4]; memset(text, 'A', 12 * one); Serial.write(text, one); } // A
        void setup() { volatile char room[20]; copy(); room[one] = 0; }""",
        "returned to address 0x8282, outside the program",
        "A",
    ),
    "a failed assertion": (
        """#include <assert.h>
        void setup() {
          assert(!one); // A
        }""",
        r"assert\(\) failed",
        "A",
    ),
    "a write through null": (
        """struct Log { char text[40]; int count; } *volatile journal;
        void setup() {
          journal->count = 1; // A
        }""",
        "wrote through a null pointer, to address 0x002[89]",
        "A",
    ),
    "an invalid opcode": (
        """void setup() {
          asm volatile("nop $ .word 0x9404"); // A
        }""",
        "0x9404 is no instruction",
        "A",
    ),
    "an interrupt with no handler": (
        """void setup() {
          TIMSK1 = _BV(OCIE1A);
          delay(50); // A
        }""",
        r"no handler. Add ISR\(TIMER1_COMPA_vect\)",
        "A",
    ),
    "inside the C library, inside a handler": (
        """ISR(TIMER1_OVF_vect) {
          memset((char *) 0x1000, 0, 20 * one); // A
        }
        APART void rest() {
          delay(50); // B
          one = 2;
        }
        void setup() {
          TIFR1 = 0xFF, TIMSK1 = _BV(TOIE1);
          rest(); // C
        }""",
        r"(?s)wrote to address 0x1000.*in memset\(\).*in TIMER1_OVF_vect\(\)",
        "ABC",
    ),
    "recursion whose last straw is an interrupt": (
        """APART void down() { delay(1); if (one) down(); one = 1; } // A
        void setup() {
          volatile char local[1700]; local[one] = 1; down(); local[one] = 0; // B
        }""",
        r"(?s)ran into the global variables.*in TIMER0_OVF_vect\(\)",
        "AB",
    ),
}


ON_THE_MEGA = ["recursion", "a null pointer", "an interrupt with no handler", "a failed assertion"]


@pytest.mark.parametrize(("name", "board"), [*product(CRASHES, ["uno"]), *product(ON_THE_MEGA, ["mega"])])
def test_a_crash_names_its_cause_and_the_users_lines(project, name, board):
    sketch, cause, marks = CRASHES[name]
    fault = pickle.loads(pickle.dumps(_run(project, sketch, board=board).fault))
    assert isinstance(fault, FirmwareCrash)
    assert re.search(cause, str(fault))
    assert _own_lines(project, fault.position) == marks
    assert f"{fault.position.own.function}() at 主.ino:{fault.position.own.line}" in str(fault)
    assert str(fault).count("\n") < 10


SOUND = {
    "Strings": """void setup() {
      for (int round = 0; round < 30; round++) {
        String line;
        for (int n = 0; n < 60; n++) line += String(n * round) + ",";
        line.replace(",", "; ");
      }
      DONE; }""",
    "a stack where the heap has been": """APART void deep() { volatile char local[1400]; local[one] = 1; }
    void setup() {
      for (int size = 250; size < 1400; size += 37) {
        void *volatile block = realloc(malloc(10), size);
        block = realloc(block, 20);
        deep();
        free(block);
      }
      DONE; }""",
    "longjmp": """#include <setjmp.h>
    jmp_buf back;
    APART void down(int n) { volatile char pad[one * 40]; if (!n) longjmp(back, 1); down(n - 1); pad[0] = 0; }
    void setup() { for (volatile int n = 0; n < 25; n++) if (!setjmp(back)) down(n); DONE; }""",
    "tasks with their stacks in the heap": """#include <setjmp.h>
    jmp_buf first, second;
    APART void task() { for (;;) { delay(++one < 9); if (!setjmp(second)) longjmp(first, 1); } }
    void setup() {
      char *stack = (char *) malloc(300);
      if (!setjmp(first)) { SP = (uint16_t) stack + 299; task(); }
      while (one < 300) { one += String(one).length(); if (!setjmp(first)) longjmp(second, 1); }
      DONE; }""",
    "a task switch that saves SP just before it loads it": """char stack[200];
    char *saved[2] = {0, stack + 199};
    void task() { DONE; for (;;) {} }
    void setup() {
      asm volatile("in r0, 0x3D $ st Z, r0 $ in r0, 0x3E $ std Z+1, r0\\n"
                   "ldd r0, Z+2 $ out 0x3D, r0 $ ldd r0, Z+3 $ out 0x3E, r0" :: "z"(saved) : "memory");
      task(); }""",
    "a restart on purpose": """void setup() { if (!GPIOR0++) asm volatile("jmp 0"); DONE; }""",
    "a handler for all other interrupts": """ISR(BADISR_vect) { one = 0; }
    void setup() { TIMSK1 = _BV(TOIE1); while (one) {} DONE; }""",
}


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_program_raises_no_alarm(project, name):
    result = _run(project, SOUND[name].replace("DONE", 'Serial.begin(115200); Serial.print("done")'), 1000)
    assert (result.fault, result.serial.read()) == (None, b"done")


WAITING = """#include "sensor.h"
void setup() { Serial.begin(9600); }
void loop() {
  measure(); // C
}"""


@pytest.fixture
def waiting(project):
    (project / "sensor.h").write_text("void measure();")
    (project / "sensor.cpp").write_text(
        "#include <Arduino.h>\nvoid measure() {\n"
        "  Serial.println(sin(millis()), 4); // A\n  delay(2); // B\n}"
    )
    return project


def test_a_timeout_says_where_the_program_was(waiting):
    result = _run(waiting, WAITING, 1, watch=Watch(expect_texts=["never"], wall_limit_ns=10**12))
    assert _own_lines(waiting, result.position) in ("AC", "BC")
    assert "in loop() at 主.ino:6" in describe(result)
    assert _run(waiting, WAITING, 10**6, watch=Watch(wall_limit_ns=1)).position
    (waiting / "a.yaml").write_text("steps:\n  - wait-serial: {text: never, timeout: 30ms}\n")
    played = _run(waiting, WAITING, scenario=read_scenario(waiting / "a.yaml")).scenario
    assert "in measure() at sensor.cpp:" in describe_scenario(played)


BUSY = """volatile long total;
ISR(TIMER2_OVF_vect) { total += micros() / 7; }
APART void sized(int count) { volatile int levels[count]; while (count--) levels[count] = digitalRead(5); }
APART void texts(int n) { char text[70]; sprintf(text, "%d %ld", n, total); total = (String(text) + n)[1]; }
void setup() { Serial.begin(1000000); TCCR2B = 2; TIMSK2 = _BV(TOIE2); }
void loop() {
  sized(++one % 9 + 1); texts(one); Serial.println(sin(one) + (int64_t) total / one); // A
}"""


@pytest.mark.parametrize("board", ["uno", "mega"])
def test_the_calling_line_is_found_at_nearly_any_instruction(project, board):
    _run(project, BUSY, 1, board=board)
    device, rng, found = prepare(project, board=board).start(), random.Random(1), []
    device.wait(MS)
    for _ in range(300):
        device.wait(rng.randrange(1, 30_000))
        found.append(_own_lines(project, device.position()))
    assert sum(each.endswith("A") for each in found) >= 297


def test_a_hex_file_takes_symbols_only_from_its_own_elf(project, tmp_path):
    other = _run(project, "void setup() {}").build.elf.read_bytes()
    built = _run(project, CRASHES["a null pointer"][0]).build
    (tmp_path / "a.hex").write_bytes(built.firmware.read_bytes())
    for elf, is_placed in ((built.elf.read_bytes(), True), (other, False), (b"junk", False)):
        (tmp_path / "a.elf").write_bytes(elf)
        message = str(simulate(tmp_path / "a.hex", duration_ns=MS).fault)
        assert "null pointer" in message
        assert ("主.ino:5" in message, "at flash address 0x" in message) == (is_placed, not is_placed)


def test_damaged_debug_information_does_not_hide_the_crash(project, tmp_path):
    content, rng = _run(project, CRASHES["a null pointer"][0]).build.elf.read_bytes(), random.Random(3)
    for _ in range(15):
        damaged = bytearray(content)
        for _ in range(30):
            damaged[rng.randrange(1500, len(content) * 2 // 3)] = rng.randrange(256)
        (tmp_path / "a.elf").write_bytes(damaged)
        assert "null pointer" in str(simulate(tmp_path / "a.elf", duration_ns=MS).fault)


def test_a_run_that_passes_does_not_import_pyelftools(project):
    elf = _run(project, "void setup() {}").build.elf
    script = (
        "import sys, pathlib; from device_tools.simulate.run import simulate;"
        "assert simulate(pathlib.Path(sys.argv[1]), duration_ns=1000).ok and 'elftools' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, elf], check=True)


@pytest.mark.parametrize("board", ["uno", "mega"])
@pytest.mark.parametrize("between", ["", "} void loop() {"])
def test_the_usual_way_to_restart_a_sketch_is_noted_and_no_crash(project, board, between):
    sketch = f"""void (*restart)() = 0;
    void setup() {{ Serial.begin(115200); Serial.print('x'); {between} delay(2); restart(); }}"""
    result = _run(project, sketch, board=board)
    assert (result.fault, result.serial.read()[:2]) == (None, b"xx")
    assert "restarted by calling address 0" in result.circuit.findings[0]


def test_exit_is_noted_with_its_line(project):
    result = _run(project, "void setup() {\n  Serial.begin(9600);\n  exit(1);\n}")
    assert result.fault is None
    assert "stopped for good in setup() at 主.ino:5" in result.circuit.findings[0]
