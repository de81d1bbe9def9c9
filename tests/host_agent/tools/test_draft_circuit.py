"""The `draft_circuit` tool."""

import pytest


@pytest.mark.anyio
async def test_it_tells_its_guesses_and_writes_nothing(call_tool, workspace):
    (workspace / "horn").mkdir()
    (workspace / "horn" / "horn.ino").write_text("void setup() { tone(6, 440); }\nvoid loop() {}\n")
    result = await call_tool("draft_circuit", project="horn")
    assert "buzzer1: wokwi-buzzer on 6 (horn.ino:1). A guess" in result.text
    assert "no evidence" in result.text
    assert [each.name for each in (workspace / "horn").iterdir()] == ["horn.ino"]
