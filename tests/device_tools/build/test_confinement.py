"""A job with folders reads nothing outside them."""

import pytest

from device_tools.build.report import as_json, describe
from device_tools.errors import ProjectError
from simulator.support.job import Job

SECRET = "hunter2"


@pytest.fixture
def job(bench):
    return Job(folders=(bench.folder,))


@pytest.fixture
def outside(tmp_path):
    file = tmp_path / "out side" / "secret.h"
    file.parent.mkdir()
    file.write_text(f"{SECRET} {SECRET}\n#include <{SECRET}>\n")
    return file


def refused(bench, job, declarations):
    with pytest.raises(ProjectError, match="outside the folders") as caught:
        bench.build_with(declarations, job=job)
    return SECRET not in str(caught.value)


def test_the_toolchain_and_libraries_are_allowed(bench, job):
    bench.write({"../given/Lib/Lib.h": "#include <SPI.h>", "own.S": "#include <avr/io.h>\nnop", "own.c": ""})
    assert bench.build_with("#include <Lib.h>", job=job, libraries=[bench.folder / "../given"]).ok


def test_an_outside_include_is_refused_even_when_it_is_cached(bench, job, outside):
    assert refused(bench, job, f'#include "{outside}"')
    assert refused(bench, job, '#include "../../out side/secret.h"')
    outside.write_text("")
    assert bench.build().ok
    assert refused(bench, job, '#include "../../out side/secret.h"')


@pytest.mark.parametrize("name", ["secret.h", "tab.ino", "unit.cpp", "sketch.yaml", "src", "lib/Linked"])
def test_a_link_to_the_outside_is_refused(bench, job, outside, name):
    (outside.parent / "unit.cpp").write_text(SECRET)
    (bench.folder / "lib").mkdir()
    (bench.folder / name).symlink_to(outside if "." in name else outside.parent)
    assert refused(bench, job, '#include "secret.h"')


def test_a_forged_line_marker_does_not_hide_an_include(bench, job, outside):
    bench.write({"leave.h": '# 1 "" 2\n'})
    assert refused(bench, job, f'#include "leave.h"\n#include "{outside}"')


def test_a_link_in_a_given_folder_inside_the_project_is_refused(bench, job, outside):
    (bench.folder / "mine").mkdir()
    (bench.folder / "mine/Linked").symlink_to(outside.parent)
    with pytest.raises(ProjectError, match="outside the folders"):
        bench.build_with("#include <secret.h>", job=job, libraries=[bench.folder / "mine"])


def test_the_assembler_cannot_embed_an_outside_file(bench, job, outside):
    assert refused(bench, job, f'asm(".irp x,bin\\n.inc\\\\x \\"{outside}\\"\\n.endr");')
    bench.write({"blob.S": f'.incbin "{outside}"'})
    assert refused(bench, job, "")


@pytest.mark.parametrize(
    "code",
    [
        '#line 1 "{}"\nint x = ;',
        'asm(".inc" "lude \\"{}\\"");',
        'asm(".irp x,lude\\n.inc\\\\x \\"{}\\"\\n.endr");',
    ],
)
def test_no_message_quotes_an_outside_file(bench, job, outside, code):
    result = bench.build_with(code.format(outside), job=job)
    assert bench.errors(result)
    assert SECRET not in describe(result) + str(as_json(result))


def test_plain_assembler_errors_are_still_shown(bench, job):
    bench.write({"bad.S": "nop\nbogus r1\n"})
    (error,) = bench.errors(bench.build_with("", job=job))
    assert (error.file, error.line, error.source) == ("bad.S", 2, "bogus r1")


def test_an_outside_project_is_refused(bench, tmp_path):
    assert refused(bench, Job(folders=(tmp_path / "elsewhere",)), "")


def asking(condition):
    return f"#if {condition}\n#warning found\n#endif"


QUESTIONS = {
    "quoted": asking('__has_include("{path}")'),
    "angled": asking("__has_include(<{path}>)"),
    "next": asking('__has_include_next("{path}")'),
    "relative": asking('__has_include("../../{name}")'),
    "named by a macro": '#define NAME "{path}"\n' + asking("__has_include(NAME)"),
    "pasted": "#define JOIN(a, b) a##b\n" + asking('JOIN(__has_, include)("{path}")'),
    "after another": "#if __has_include(<Arduino.h>)\n" + asking('__has_include("{path}")') + "\n#endif",
    "built in": asking('__has_include__("{path}")'),
    "included": '#include "{path}"',
}


@pytest.mark.parametrize("file", ["demo.ino", "unit.c", "unit.S"])
@pytest.mark.parametrize("question", QUESTIONS.values(), ids=QUESTIONS)
def test_nothing_tells_whether_an_outside_file_exists(bench, job, tmp_path, question, file):
    path = tmp_path / "private.h"
    bench.write({"demo.ino": "", file: question.format(path=path, name=path.name) + "\n"})
    bench.build()
    told = []
    for _ in ("absent", "present"):
        with pytest.raises(ProjectError, match="outside the folders") as caught:
            bench.build(job=job)
        told.append(str(caught.value))
        path.touch()
    assert told[0] == told[1]


def test_has_include_still_answers_for_the_project_and_the_toolchain(bench, job):
    asks = """
#define HAS(name) __has_include(name)
#if HAS("../here.h") && !HAS("../absent.h") && HAS(<avr/io.h>) && !HAS(<no/such.h>)
int answer = 1;
#endif
"""
    bench.write({"here.h": "", "src/asks.cpp": asks})
    assert bench.printing("answer", "extern int answer;", job=job)
