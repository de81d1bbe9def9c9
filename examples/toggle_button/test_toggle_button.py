"""Run with `pytest`. With a board and a fixture on a bench, add `--aily-bench bench.yaml`."""

import pytest


def press(board):
    board.part("btn1").set(pressed=1)
    board.wait("100ms")
    board.part("btn1").set(pressed=0)
    board.wait("100ms")


@pytest.mark.parametrize("presses", [1, 2])
def test_each_press_toggles_the_lamp(board, presses):
    board.expect("Ready")
    for number in range(presses):
        press(board)
        board.expect("Lamp off" if number % 2 else "Lamp on")
    board.part("led1").expect(lit=presses % 2 == 1)


def test_a_reset_turns_the_lamp_off(board):
    board.expect("Ready")
    press(board)
    board.pin(9).expect(1)
    board.reset()
    board.expect("Ready")
    assert board.pin(9).read() == 0
