"""Bare Xtensa programs: a small runtime, and seeded programs that log what each instruction gave."""

import random

from tests.simulator.cpu32.xtensa.assembler import OPCODES, SIGNED_CONSTANTS, UNSIGNED_CONSTANTS

ORIGIN = 0x10_0000
DATA = ORIGIN + 0x2_0000
"""The part of memory that is compared: scratch bytes, the stack, then the log."""
STACK_TOP = DATA + 0x4000
LOG = STACK_TOP + 0x100
DATA_BYTES = 0x1_0000
PS_EXCM, PS_UM, PS_WOE = 0x10, 0x20, 0x4_0000
INEXACT = 0x80

EDGES = [0, 1, 2, 31, 32, 0x7F, 0x80, 0x7FFF, 0x8000, 0xFFFF, 0x7FFF_FFFF, 0x8000_0000, 0xFFFF_FFFF]
FLOAT_EDGES = [0, 1, 0x7F_FFFF, 0x80_0000, 0x3F00_0000, 0x3F7F_FFFF, 0x3F80_0000, 0x3FC0_0000, 0x4020_0000]
FLOAT_EDGES += [0x4F00_0000, 0x4F80_0000, 0x7F7F_FFFF, 0x7F80_0000, 0x7FC0_0000, 0x7F80_0001]

# As libgcc's __divsf3 (f0 = f1 / f2) and __ieee754_sqrtf (f0 = the root of f1) order the ISA's steps.
DIVIDE = """
    div0.s f3,f2; nexp01.s f4,f2; const.s f5,1; maddn.s f5,f4,f3; mov.s f6,f3
    mov.s f7,f2; nexp01.s f2,f1; maddn.s f6,f5,f6; const.s f5,1; const.s f0,0
    neg.s f8,f2; maddn.s f5,f4,f6; maddn.s f0,f8,f3; mkdadj.s f7,f1; maddn.s f6,f5,f6
    maddn.s f8,f4,f0; const.s f3,1; maddn.s f3,f4,f6; maddn.s f0,f8,f6; neg.s f2,f2
    maddn.s f6,f3,f6; maddn.s f2,f4,f0; addexpm.s f0,f7; addexp.s f6,f7; divn.s f0,f2,f6"""
SQUARE_ROOT = """
    sqrt0.s f2,f1; const.s f3,0; maddn.s f3,f2,f2; nexp01.s f4,f1; const.s f0,3
    addexp.s f4,f0; maddn.s f0,f3,f4; nexp01.s f3,f1; neg.s f5,f3; maddn.s f2,f0,f2
    const.s f0,0; const.s f6,0; const.s f7,0; maddn.s f0,f5,f2; maddn.s f6,f2,f4
    const.s f4,3; maddn.s f7,f4,f2; maddn.s f3,f0,f0; maddn.s f4,f6,f2; neg.s f2,f7
    maddn.s f0,f3,f2; maddn.s f7,f4,f7; mksadj.s f2,f1; nexp01.s f1,f1; maddn.s f1,f0,f0
    neg.s f3,f7; addexpm.s f0,f2; addexp.s f3,f2; divn.s f0,f1,f3"""


def log(*registers: str) -> str:
    """Appends address registers to the log, whose pointer is in MISC0. It disturbs no register."""
    texts = []
    for register in registers:
        pointer = "a3" if register == "a2" else "a2"
        swap = f"xsr {pointer},misc0"
        texts.append(f"{swap}; s32i {register},{pointer},0; addi {pointer},{pointer},4; {swap}")
    return "\n" + "\n".join(texts) + "\n"


def log_special(*names: str) -> str:
    """Appends special registers to the log. It overwrites a3."""
    return "".join(f"\nrsr a3,{name}{log('a3')}" for name in names)


def _window_handlers(size: int) -> str:
    """Overflow and underflow for a call of `size` registers, as the windowed ABI lays out a frame."""
    callee_sp, vector = f"a{size + 1}", ORIGIN + (size - 4) * 0x20

    def move(name: str, numbers: range, base: str, top: int) -> str:
        return "".join(f"{name} a{n},{base},{top + 4 * (n - numbers.stop)};" for n in numbers)

    extra = range(4, size)
    spill = f"l32e a0,a1,-12; {move('s32e', extra, 'a0', -16)}" if extra else ""
    fill = f"l32e a{size - 1},a1,-12; {move('l32e', extra, f'a{size - 1}', -16)}" if extra else ""
    return f"""
        .org {vector}; {move("s32e", range(4), callee_sp, 0)} {spill} rfwo
        .org {vector + 0x40}; underflow{size}: {move("l32e", range(4), callee_sp, 0)} {fill} rfwu"""


def _high_level(level: int) -> str:
    step = "rsr a3,debugcause; extui a3,a3,3,1; rsr a0,epc6; add a0,a0,a3; addi a0,a0,2; wsr a0,epc6"
    return f"""
        level{level}: wsr a3,excsave{level}; wsr a0,excsave1
        {log_special("ps", f"epc{level}", f"eps{level}")}
        {log_special("debugcause") + step if level == 6 else "call0 acknowledge"}
        rsr a0,excsave1; rsr a3,excsave{level}; rfi {level}"""


def program(body: str, ending: str = "waiti 15") -> str:
    """`body` with vectors whose handlers log each exception and interrupt, and go on after it."""
    vectors = "".join(f".org {ORIGIN + 0x100 + 0x40 * level}; j level{level}\n" for level in range(2, 8))
    return f"""
        {"".join(_window_handlers(size) for size in (4, 8, 12))}
        {vectors}
        .org {ORIGIN + 0x300}; nop; j exception
        .org {ORIGIN + 0x340}; j exception
        .org {ORIGIN + 0x3C0}; wsr a3,misc1; {log_special("exccause")}; j double
        .org {ORIGIN + 0x400}
        start: li a2,{ORIGIN}; wsr a2,vecbase; li a2,{LOG}; wsr a2,misc0; movi a2,0x15; wsr a2,atomctl
        movi a2,1; wsr a2,cpenable; wsr a2,windowstart; li a2,{PS_WOE | PS_UM}; wsr a2,ps; movi a0,0
        li a1,{STACK_TOP - 64}; li a2,{STACK_TOP}; s32e a2,a1,-12
        j body
        double: {log_special("depc", "ps")}; rsr a3,depc; addi a3,a3,3; wsr a3,depc; rsr a3,misc1; rfde
        exception: wsr a3,misc1; {log_special("exccause", "epc1", "ps")}
        rsr a3,exccause; beqi a3,5,alloca; beqi a3,4,level1
        rsr a3,epc1; addi a3,a3,3; wsr a3,epc1; rsr a3,misc1; rfe
        level1: wsr a0,excsave1; call0 acknowledge; rsr a0,excsave1; rsr a3,misc1; rfe
        alloca:  # Fills the caller's window, as if it had been returned to, and tries MOVSP again.
        rsr a3,misc1; wsr a0,excsave1; rsr a0,windowbase; rotw -1
        rsr a2,ps; extui a3,a2,8,4; xor a3,a3,a4; slli a3,a3,8; xor a2,a2,a3; wsr a2,ps; rsr a4,excsave1
        bbsi a4,31,wide; j underflow4
        wide: rotw -1; bbsi a8,30,widest; j underflow8
        widest: rotw -1; j underflow12
        .align; acknowledge: {log_special("interrupt")}
        rsr a3,interrupt; wsr a3,intclear; rsr a3,ccompare0; wsr a3,ccompare0; ret
        {"".join(_high_level(level) for level in range(2, 8))}
        .org {ORIGIN + 0x1000}; body: {body}
        done: {ending}
        """


class _Writer:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self._labels = 0

    def label(self) -> str:
        self._labels += 1
        return f"label{self._labels}"

    def word(self) -> int:
        choose = self.random
        return choose.choice([choose.choice(EDGES), choose.getrandbits(32), choose.randrange(-40, 40)])

    def float(self) -> int:
        choose = self.random
        near_one = (
            choose.randrange(120, 140) << 23 | choose.getrandbits(23) << choose.randrange(23) & 0x7F_FFFF
        )
        magnitude = choose.choice([choose.choice(FLOAT_EDGES), choose.getrandbits(31), near_one, near_one])
        return magnitude | choose.getrandbits(1) << 31

    def operands(self, name: str) -> list[int]:
        below = self.random.randrange
        choices = {
            "t+7": below(7, 23),
            "s8": below(-128, 128),
            "s8*256": below(-128, 128) * 256,
            "s12": below(-2048, 2048),
            "s7": below(-32, 96),
            "t-1": below(16) or -1,
            "left": below(1, 32),
            "from": below(17),
            "width": below(1, 17),
            "b4": self.random.choice(SIGNED_CONSTANTS),
            "b4u": self.random.choice(UNSIGNED_CONSTANTS),
            "mw": below(4),
            "mx": below(2),
            "my": below(2, 4),
        }
        choices |= {field: below(32) for field in ("right", "amount", "bit")}
        choices |= {"u8": below(256), "u8*2": below(256) * 2, "u8*4": below(256) * 4, "r*4": below(16) * 4}
        return [choices.get(field, below(16)) for field in OPCODES[name][1]]

    def fill(self, *numbers: int) -> str:
        return "".join(f"li a{number},{self.word()};" for number in numbers if 0 <= number < 16)


def _text(name: str, operands: list[int] | list[int | str]) -> str:
    return f"{name} {','.join(map(str, operands))};"


def _names(text: str) -> list[str]:
    return text.split()


_ARITHMETIC = _names("""
    and or xor add addx2 addx4 addx8 sub subx2 subx4 subx8 src mul16u mul16s saltu salt mull quou
    quos remu rems min max minu maxu moveqz movnez movltz movgez movf movt add.n sll neg abs srl sra
    nsa nsau mov.n slli srai srli extui sext clamps movi movi.n addi addmi addi.n
""")
_SHIFT_AMOUNTS = ["ssr", "ssl", "ssa8l", "ssa8b", "ssai"]
_MEMORY = _names("l32i.n s32i.n s32nb l8ui s8i l16ui l16si s16i l32i s32i l32ai s32c1i s32ri")
_BOOLEANS = _names("andb andbc orb orbc xorb any4 all4 any8 all8")
_BRANCHES = [name for name, (_, fields) in OPCODES.items() if name[0] == "b" and fields[-1][:2] == "to"]
_MAC16 = [name for name in OPCODES if name.count(".") > 1 or name in ("ldinc", "lddec")]


def _integer_step(writer: _Writer, name: str) -> str:
    operands, choose = writer.operands(name), writer.random
    text = writer.fill(*operands)
    if name in _ARITHMETIC:
        amount = choose.choice(_SHIFT_AMOUNTS)
        text += _text(amount, writer.operands(amount))
        if name in ("srl", "sra"):  # QEMU gets a shift by 32 wrong if it has seen what set SAR.
            text += "xsr a3,sar; xsr a3,sar;"
        text += _text(name, operands)
        return text + log(f"a{operands[0]}") + log_special("sar")
    if name in _MEMORY:
        text += f"li a{operands[1]},{DATA + 4 * choose.randrange(64)};"
        if name == "s32c1i" and operands[0] != operands[1] and choose.random() < 0.7:
            text += f"{_text('l32i', operands)} wsr a{operands[0]},scompare1; {writer.fill(operands[0])}"
        return text + _text(name, operands) + log(f"a{operands[0]}")
    if name in _BOOLEANS:
        if name[-1].isdigit():
            operands[1] &= -int(name[-1])
        # QEMU sees what was written to BR or to one of its bits only after a jump, such as the one in `li`.
        text = f"{writer.fill(3)} wsr a3,br; li a3,0; {_text(name, operands)} li a3,0"
        return text + log_special("br")
    if name in _BRANCHES:
        if OPCODES[name][1][1][:2] == "b4":
            text += f"li a{operands[0]},{operands[1] + choose.randrange(-1, 2)};"
        target = writer.label()
        return f"{text} {_text(name, [*operands[:-1], target])} {log('a4')} {target}:"
    if name in _MAC16:
        if "ld" in name:
            text += f"li a{operands[1]},{DATA + 4 * choose.randrange(1, 64)};"
        text += _text(name, operands) + (log(f"a{operands[1]}") if "ld" in name else "")
        return text + log_special("acclo", "acchi", f"m{choose.randrange(4)}")
    end, out = writer.label(), writer.label()
    last = choose.choice(
        ["addi a5,a5,3", "addi.n a5,a5,1", f"bbsi a5,2,{out}", f"bbci a5,1,{end}", "s32i a5,a6,0"]
    )
    return f"""movi a4,{choose.randrange(name == "loop", 6) - (name == "loopgtz")}; li a6,{DATA}
        {name} a4,{end}; addx2 a5,a5,a4; {log("a5")} {last}; {end}: addi a5,a5,1; {out}: {log("a5")}
        {log_special("lcount", "lbeg", "lend")}"""


def integers(seed: int) -> str:
    """Each integer instruction that QEMU's core has, a few times, with random registers and values."""
    writer = _Writer(seed)
    names = 3 * (_ARITHMETIC + _MEMORY + _BOOLEANS + _BRANCHES + ["loop", "loopnez", "loopgtz"]) + _MAC16
    writer.random.shuffle(names)
    scratch = f"li a2,{DATA};" + "".join(f"{writer.fill(3)} s32i a3,a2,{4 * word};" for word in range(256))
    factors = "".join(f"{writer.fill(3)} wsr a3,m{number};" for number in range(4))
    return scratch + factors + "\n".join(_integer_step(writer, name) for name in names)


_FLOAT_RESULTS = _names("""
    add.s sub.s mul.s madd.s msub.s mov.s abs.s neg.s const.s moveqz.s movnez.s movltz.s movgez.s
    movf.s movt.s float.s ufloat.s
""")
_INTEGER_RESULTS = _names("round.s trunc.s floor.s ceil.s utrunc.s")
_COMPARISONS = _names("un.s oeq.s ueq.s olt.s ult.s ole.s ule.s")
_FLOAT_MEMORY = _names("lsi lsip ssi ssip lsx lsxp ssx ssxp")


def _float_step(writer: _Writer, name: str) -> str:
    operands, choose = writer.operands(name), writer.random
    first = operands[0]
    values = [writer.float() for _ in operands]
    if name == "utrunc.s":  # QEMU and the chips differ on negative numbers.
        values = [value & 0x7FFF_FFFF for value in values]
    if (
        name in _INTEGER_RESULTS and max(value >> 23 & 0xFF for value in values) > 238
    ):  # QEMU raises OVERFLOW when it scales.
        operands[2] = 0
    if name in [*_INTEGER_RESULTS, "float.s", "ufloat.s"] and choose.random() < 0.6:
        operands[2] = 0
    if name == "const.s":
        operands[1] &= 3
    text = "".join(
        f"li a3,{value}; wfr f{number & 15},a3;" for number, value in zip(operands, values, strict=True)
    )
    mode, flags = choose.choice([(0, INEXACT), (choose.randrange(4), choose.choice([0, 0, INEXACT]))])
    text += f"movi a3,{mode}; wur a3,fcr; movi a3,{flags}; wur a3,fsr;" + writer.fill(*operands)
    if name in _FLOAT_MEMORY:
        text += f"li a{operands[1]},{DATA + 4 * choose.randrange(8)};"
        if "x" in name:
            operands[2] = operands[1] ^ 5
            text += f"movi a{operands[2]},{4 * choose.randrange(8)};"
        return f"{text} {_text(name, operands)} {log(f'a{operands[1]}')} rfr a3,f{first}; {log('a3')}"
    text += _text(name, operands)
    if name in _FLOAT_RESULTS:
        text += _log_float(first)
    else:
        text += log_special("br") if name in _COMPARISONS else log(f"a{first}")
    return f"{text} rur a3,fsr; {log('a3')}"


def _log_float(number: int) -> str:
    """Logs a float, and 0x7FC00000 for any NaN, since QEMU and the chips pick different ones."""
    return f"rfr a3,f{number}; oeq.s b0,f{number},f{number}; li a4,0x7FC00000; movf a3,a4,b0; {log('a3')}"


def floats(seed: int) -> str:
    """Each FPU instruction in random rounding modes with its flags, then whole divisions and roots."""
    writer = _Writer(seed)
    names = 6 * (_FLOAT_RESULTS + _INTEGER_RESULTS + _COMPARISONS + _FLOAT_MEMORY) + 30 * _FLOAT_RESULTS[:5]
    writer.random.shuffle(names)
    text = "\n".join(_float_step(writer, name) for name in names)
    for routine in 60 * ["divide", "root"]:
        text += f"""li a3,{writer.float()}; wfr f1,a3; li a3,{writer.float()}; wfr f2,a3
            movi a3,{writer.random.randrange(4)}; wur a3,fcr; call0 {routine}; {_log_float(0)}"""
    return f"{text} j over; .align; divide: {DIVIDE}; ret; .align; root: {SQUARE_ROOT}; ret.n; over:"


def calls(seed: int, functions: int = 24) -> str:
    """Deep calls of every size, with alloca, in functions that use from 4 to 16 registers."""
    writer = _Writer(seed)
    choose = writer.random
    text = (
        f"movi a4,3; again: mov.n a10,a4; call8 function0; {log('a10')} addi a4,a4,-1; bnez a4,again; j over"
    )
    for number in range(functions):
        size = choose.choice([4, 8, 12])
        kept = range(3, choose.randrange(4, size + 1))
        text += f"\n.align; function{number}: entry a1,{choose.randrange(6, 10) * 16};"
        text += "".join(f"addi a{each},a2,{choose.randrange(100)};" for each in kept)
        callees = [number + 1] + [choose.randrange(functions - 5, functions + 1)] * choose.randrange(2)
        for callee in [each for each in callees if number < each < functions]:
            text += f"mov.n a{size + 2},a2;"
            target = f"function{callee}"
            text += choose.choice([f"call{size} {target};", f"li a{size},{target}; callx{size} a{size};"])
            text += f"add a2,a2,a{size + 2};"
            if choose.random() < 0.3:
                text += f"addi a{size},a1,-32; movsp a1,a{size};"
        text += "".join(f"addx2 a2,a2,a{each};" for each in kept)
        text += log("a0", "a1", "a2") + log_special("windowbase", "windowstart", "ps")
        text += choose.choice(["retw", "retw.n"])
    return text + "; over:"


def traps(seed: int, software_interrupts: int = 0x880) -> str:
    """Exceptions and software interrupts, in random states of PS."""
    choose = random.Random(seed)
    causes = [
        "ill",
        "syscall",
        "movi a4,0; quos a5,a5,a4",
        "movi a4,0; remu a5,a5,a4",
        "movi a4,0; wsr a4,cpenable; add.s f0,f1,f2; lsi f0,a1,0; rur a4,fcr; movi a4,1; wsr a4,cpenable",
        "break 1,15",
        "break.n 3",
        "movi a0,0; retw",
        "rsr a4,77",
    ]
    text = ""
    for _ in range(120):
        ps = choose.choice([0, 0, 1, 2, 3, 5, 6]) | choose.choice([0, PS_UM]) | choose.choice([0, 0, PS_EXCM])
        text += f"li a4,{ps | PS_WOE}; wsr a4,ps; rsync;"
        if choose.random() < 0.5:
            text += choose.choice(causes)
        else:
            text += f"""li a4,{choose.getrandbits(32) & software_interrupts}; wsr a4,intenable; rsync
                li a4,{choose.getrandbits(32) & software_interrupts}; wsr a4,intset; rsync
                rsil a4,{choose.randrange(4)}; rsync; {log("a4")}"""
        text += log_special("ps", "interrupt")
    return text


def repeated(body: str, times: int) -> str:
    """Runs the body again and again, so that it gets translated. THREADPTR counts."""
    return f"""movi a2,{times}; wur a2,threadptr
        repeat: li a2,{PS_WOE | PS_UM}; wsr a2,ps; li a1,{STACK_TOP - 64}; movi a0,0; {body}
        rur a2,threadptr; addi a2,a2,-1; wur a2,threadptr; beqz a2,done; j repeat"""
