"""The waveform generation modes and prescalers of the timers, as the datasheet's tables give them."""

# How the counter runs. The last two count up and down.
RESERVED, NON_PWM, FAST_PWM, PHASE_CORRECT, PHASE_AND_FREQUENCY_CORRECT = range(5)

# A TOP that is no fixed number.
OCRA, ICR = -1, -2

# By WGM: how the counter runs, and its TOP.
MODES_8_BIT = (
    (NON_PWM, 0xFF),
    (PHASE_CORRECT, 0xFF),
    (NON_PWM, OCRA),
    (FAST_PWM, 0xFF),
    (RESERVED, 0xFF),
    (PHASE_CORRECT, OCRA),
    (RESERVED, 0xFF),
    (FAST_PWM, OCRA),
)
MODES_16_BIT = (
    (NON_PWM, 0xFFFF),
    (PHASE_CORRECT, 0xFF),
    (PHASE_CORRECT, 0x1FF),
    (PHASE_CORRECT, 0x3FF),
    (NON_PWM, OCRA),
    (FAST_PWM, 0xFF),
    (FAST_PWM, 0x1FF),
    (FAST_PWM, 0x3FF),
    (PHASE_AND_FREQUENCY_CORRECT, ICR),
    (PHASE_AND_FREQUENCY_CORRECT, OCRA),
    (PHASE_CORRECT, ICR),
    (PHASE_CORRECT, OCRA),
    (NON_PWM, ICR),
    (RESERVED, 0xFFFF),
    (FAST_PWM, ICR),
    (FAST_PWM, OCRA),
)

TSM, PSRASY, PSRSYNC = 0x80, 0x02, 0x01

# By CS: the power of two that divides the clock.
NO_CLOCK = -1
SHARED_PRESCALER = (NO_CLOCK, 0, 3, 6, 8, 10, NO_CLOCK, NO_CLOCK)
TIMER2_PRESCALER = (NO_CLOCK, 0, 3, 5, 6, 7, 8, 10)
CS_FALLING_EDGE = 6
"""Counts falling edges of the clock pin. The next value counts rising ones."""

# The values of COM.
DISCONNECTED, TOGGLE, CLEAR, SET = range(4)
