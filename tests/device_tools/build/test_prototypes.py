"""Functions can be called before they are defined."""

import random

import pytest

from device_tools.build.outline import Outline
from device_tools.toolchain.lexer import mask

SKETCHES = {
    "specifiers and attributes": """
        void setup() { quiet(); fast(); kept(); PORTB = twice(2) + *name() + slot(); in_c(); in_block(); }
        static void quiet() {}
        inline void __attribute__((always_inline)) fast() {}
        __attribute__((noinline, section(".text.kept")))
        void kept() {}
        constexpr int twice(int x) { return 2 * x; }
        const char *
        name(  // no { parameters
        ) { return "}"; }
        int &slot() { static int value; return value; }
        extern "C" void in_c() {}
        extern "C" {
        void in_block() {}
        }
    """,
    "templates and defaults": """
        #define API static
        void first() {}
        const int FACTOR = 2;
        void setup() { PORTB = larger(1, 2) + scaled(3) + size<4>() + zero() + hidden(); }
        template <typename T>
        T larger(T a, T b) { return a > b ? a : b; }
        int scaled(int x, int factor = FACTOR,
                   const char *unit = "m;{") { return x * factor + *unit; }
        template <int N> int size() { return N; }
        template <typename T = int> T zero() { return T(); }
        API int hidden(int x = HIGH) { return x; }
    """,
    "branches and macros": """
        #define GETTER(name, value) int name() { return value; }
        volatile int ticks;
        ISR(TIMER1_COMPA_vect) { tick(); }
        #if 0
        void setup() { broken(
        #else
        void setup() {
        #endif
          PORTB = pick(1) + seven();
          Serial.print(F("{"));
        }
        #ifdef ESP32
        Missing pick(Missing x) { return x; }
        #else
        int pick(int x) { return x; }
        #endif
        GETTER(seven, 7)
        void tick() { ticks++; }
    """,
    "types declared after the first function": """
        void first() {}
        struct Point { int x; };
        enum class Mode { on };
        typedef struct { int y; } Size;
        #include <IPAddress.h>
        void setup() { draw(origin(), Mode::on, Size()); reach(IPAddress()); }
        Point origin() { return Point{0}; }
        void draw(Point, Mode, const Size &) {}
        void reach(IPAddress) {}
    """,
    "pointers, classes and overloads": """
        void (*const table[])() = {red, green};
        struct Lamp { Lamp(); int level; void on() { red(); } void off(); };
        Lamp::Lamp() : level{1} {}
        void Lamp::off() { green(); }
        namespace inner { void run() { green(); } }
        static void declared();
        void show(int);
        void setup() { call(table[0]); chooser(1)(); show(1); show("a"); declared(); Lamp() + Lamp(); }
        void red() {}
        void green() {}
        void call(void (*action)()) { action(); }
        void (*chooser(int which))() { return table[which]; }
        void show(int) {}
        void show(const char *) {}
        void declared() {}
        int operator+(Lamp a, Lamp b) { return a.level + b.level; }
    """,
    "one line": """/* a
        comment */ struct P { int x; }; void setup() { use(P()); } void use(P) {}
    """,
    "own line directives": """
        #line 500 "generated.ino"
        void setup() { later(); }
        void later() {}
    """,
}


@pytest.mark.parametrize("name", SKETCHES)
def test_a_sketch_builds_without_its_own_prototypes(bench, name):
    result = bench.build(SKETCHES[name] + "void loop() {}\n")
    assert result.diagnostics == ()
    assert result.ok


def test_a_default_argument_keeps_its_value(bench):
    sketch = 'void setup() { say(); }\nvoid loop() {}\nvoid say(const char *s = "dflt") { Serial.print(s); }'
    assert b"dflt" in bench.image(bench.build(sketch))


def test_a_mistake_in_one_body_brings_no_other_errors_and_moves_no_column(bench):
    result = bench.build("int n; void setup() { later(); n = ; }\nvoid loop() {}\nvoid later() {}\n")
    assert [(error.line, error.column) for error in bench.errors(result)] == [(1, 36)]


def test_a_missing_brace_is_not_reported_as_an_undeclared_function(bench):
    result = bench.build("void setup() {\n  if (PINB) {\n  later();\n}\nvoid loop() {}\nvoid later() {}\n")
    assert bench.errors(result)[0].line == 5


def test_masking_hides_exactly_the_comments_and_literals():
    chance = random.Random(1)
    hidden = [
        b"// {\n",
        b"// \\\n{\n",
        b'/* { " */',
        b'"{\\"//"',
        b"'{'",
        b"'\"'",
        b'R"x({)"\n)x"',
        b'"\\\\"',
    ]
    for _ in range(300):
        pieces = chance.choices([*hidden, b"{", b"a / b", b"\n", b"\xd6\xd0"], k=12)
        text = b" ".join(pieces)
        code = mask(text)
        assert len(code) == len(text)
        assert code.count(b"\n") == text.count(b"\n")
        assert code.count(b"{") == pieces.count(b"{")


def test_the_outline_of_any_text_is_in_order():
    chance = random.Random(2)
    words = [*b"{ } ( ) ; = , < > * :: void int f template namespace operator".split(), b'extern "C"', b"\n"]
    for _ in range(500):
        text = b" ".join(chance.choices(words, k=25))
        outline = Outline(b'# 1 "tab"\n' + text, [b"tab"])
        bounds = [bound for item in outline.items for bound in (item.start, item.end)]
        assert bounds == sorted(bounds)
        assert all(text[item.body_start] == ord("{") for item in outline.items if item.body_start)
