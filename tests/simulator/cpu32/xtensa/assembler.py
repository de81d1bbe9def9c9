"""A small Xtensa assembler for tests. It shares nothing with the decoder that it checks.

Statements end at a newline or a semicolon. Beyond the ISA there are `label:`, `.org ADDRESS`, `.align`,
`.word VALUE`, and `li aN, VALUE`, which loads any 32-bit value. A value is a Python expression of labels.
"""

import re
from collections.abc import Callable

SIGNED_CONSTANTS = [-1, 1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 32, 64, 128, 256]
UNSIGNED_CONSTANTS = [32768, 65536, *SIGNED_CONSTANTS[2:]]


def _numbered(text: str) -> dict[str, int]:
    return {name: int(number, 0) for name, number in re.findall(r"(\S+)=(\w+)", text)}


SPECIAL = _numbered("""
    lbeg=0 lend=1 lcount=2 sar=3 br=4 litbase=5 scompare1=12 acclo=16 acchi=17 m0=32 m1=33 m2=34 m3=35
    windowbase=72 windowstart=73 ibreakenable=96 memctl=97 atomctl=99 ddr=104 ibreaka0=128 dbreaka0=144
    dbreakc0=160 configid0=176 depc=192 configid1=208 cpenable=224 interrupt=226 intset=226 intclear=227
    intenable=228 ps=230 vecbase=231 exccause=232 debugcause=233 ccount=234 prid=235 icount=236
    icountlevel=237 excvaddr=238 ccompare0=240 ccompare1=241 ccompare2=242 misc0=244 misc1=245
    gpio_out=12 accx_0=0 accx_1=1 threadptr=231 fcr=232 fsr=233 f64r_lo=234 f64r_hi=235 f64s=236
""") | {
    f"{name}{level}": first + level
    for name, first in (("epc", 176), ("eps", 192), ("excsave", 208))
    for level in range(1, 8)
}

# How each operand goes into the word, given its value and the instruction's address.
_Field = Callable[[int, int], int]


def _fit(value: int, bits: int, *, signed: bool = False, unit: int = 1) -> int:
    least = -(1 << bits - 1) if signed else 0
    assert value % unit == 0, value
    assert least <= value // unit < least + (1 << bits), value
    return value // unit & (1 << bits) - 1


def _at(shift: int, bits: int = 4, *, signed: bool = False, unit: int = 1, less: int = 0) -> _Field:
    return lambda value, _: _fit(value - less, bits, signed=signed, unit=unit) << shift


def _target(shift: int, bits: int, *, signed: bool = True) -> _Field:
    return lambda value, pc: _fit(value - pc - 4, bits, signed=signed) << shift


def _split(value: int, low: int, high: int) -> int:
    return (value & 15) << low | value >> 4 << high


_FIELDS: dict[str, _Field] = {
    "r": _at(12),
    "s": _at(8),
    "t": _at(4),
    "t+7": _at(4, less=7),
    "u8": _at(16, 8),
    "u8*2": _at(16, 8, unit=2),
    "u8*4": _at(16, 8, unit=4),
    "s8": _at(16, 8, signed=True),
    "s8*256": _at(16, 8, signed=True, unit=256),
    "r*4": _at(12, unit=4),
    "r*4-64": _at(12, unit=4, less=-64),
    "frame": _at(12, 12, unit=8),
    "rotation": _at(4, signed=True),
    "sr": _at(8, 8),
    "ur": _at(4, 8),
    "width": _at(20, less=1),
    "mw": _at(12, 2),
    "mx": _at(14, 1),
    "my": _at(6, 1, less=2),
    "q": lambda value, _: (value & 1) << 15 | value >> 1 << 20,
    "q2": lambda value, _: (value & 1) << 5 | value >> 1 << 10,
    "s*16": _at(8, signed=True, unit=16),
    "to8": _target(16, 8),
    "to12": _target(12, 12),
    "to18": _target(6, 18),
    "end": _target(16, 8, signed=False),
    "to6": lambda value, pc: _split(_fit(value - pc - 4, 6), 12, 4),
    "callee": lambda value, pc: _fit(value - (pc & ~3) - 4, 18, signed=True, unit=4) << 6,
    "literal": lambda value, pc: _fit(value - (pc + 3 & ~3) + (1 << 18), 16, unit=4) << 8,
    "s12": lambda value, _: (value & 0xFF) << 16 | _fit(value, 12, signed=True) >> 8 << 8,
    "s7": lambda value, _: _split(_fit(value + 32, 7) - 32 & 0x7F, 12, 4),
    "t-1": lambda value, _: _fit(max(value, 0), 4) << 4,
    "left": lambda value, _: _split(_fit(32 - value, 5), 4, 20),
    "right": lambda value, _: _split(_fit(value, 5), 8, 20),
    "from": lambda value, _: _split(_fit(value, 5), 8, 16),
    "amount": lambda value, _: _split(_fit(value, 5), 8, 4),
    "bit": lambda value, _: _split(_fit(value, 5), 4, 12),
    "b4": lambda value, _: SIGNED_CONSTANTS.index(value) << 12,
    "b4u": lambda value, _: UNSIGNED_CONSTANTS.index(value) << 12,
}

_BY_OPERANDS = {
    "": """ill=0 ret=0x80 retw=0x90 isync=0x2000 rsync=0x2010 esync=0x2020 dsync=0x2030 excw=0x2080
        memw=0x20c0 extw=0x20d0 nop=0x20f0 rfe=0x3000 rfde=0x3200 rfwo=0x3400 rfwu=0x3500 syscall=0x5000
        simcall=0x5100 ret.n=0xf00d retw.n=0xf01d nop.n=0xf03d ill.n=0xf06d""",
    "r s t": """and=0x100000 or=0x200000 xor=0x300000 add=0x800000 addx2=0x900000 addx4=0xa00000
        addx8=0xb00000 sub=0xc00000 subx2=0xd00000 subx4=0xe00000 subx8=0xf00000 src=0x810000
        mul16u=0xc10000 mul16s=0xd10000 andb=0x20000 andbc=0x120000 orb=0x220000 orbc=0x320000
        xorb=0x420000 saltu=0x620000 salt=0x720000 mull=0x820000 muluh=0xa20000 mulsh=0xb20000
        quou=0xc20000 quos=0xd20000 remu=0xe20000 rems=0xf20000 min=0x430000 max=0x530000 minu=0x630000
        maxu=0x730000 moveqz=0x830000 movnez=0x930000 movltz=0xa30000 movgez=0xb30000 movf=0xc30000
        movt=0xd30000 add.n=0xa lsx=0x80000 lsxp=0x180000 ssx=0x480000 ssxp=0x580000 add.s=0xa0000
        sub.s=0x1a0000 mul.s=0x2a0000 madd.s=0x4a0000 msub.s=0x5a0000 maddn.s=0x6a0000 divn.s=0x7a0000
        round.s=0x8a0000 trunc.s=0x9a0000 floor.s=0xaa0000 ceil.s=0xba0000 float.s=0xca0000
        ufloat.s=0xda0000 utrunc.s=0xea0000 un.s=0x1b0000 oeq.s=0x2b0000 ueq.s=0x3b0000 olt.s=0x4b0000
        ult.s=0x5b0000 ole.s=0x6b0000 ule.s=0x7b0000 moveqz.s=0x8b0000 movnez.s=0x9b0000 movltz.s=0xab0000
        movgez.s=0xbb0000 movf.s=0xcb0000 movt.s=0xdb0000""",
    "r s": """sll=0xa10000 mov.s=0xfa0000 abs.s=0xfa0010 const.s=0xfa0030 rfr=0xfa0040 wfr=0xfa0050
        neg.s=0xfa0060 div0.s=0xfa0070 recip0.s=0xfa0080 sqrt0.s=0xfa0090 rsqrt0.s=0xfa00a0
        nexp01.s=0xfa00b0 mksadj.s=0xfa00c0 mkdadj.s=0xfa00d0 addexp.s=0xfa00e0 addexpm.s=0xfa00f0""",
    "r t": "neg=0x600000 abs=0x600100 srl=0x910000 sra=0xb10000",
    "t s": """movsp=0x1000 rsil=0x6000 any4=0x8000 all4=0x9000 any8=0xa000 all8=0xb000 rer=0x406000
        wer=0x407000 nsa=0x40e000 nsau=0x40f000 mov.n=0xd witlb=0x506000 ritlb1=0x507000 wdtlb=0x50e000
        rdtlb1=0x50f000 pdtlb=0x50d000 ee.wr_mask_gpio_out=0x724004""",
    "s t": "break=0x4000",
    "s": """jx=0xa0 callx0=0xc0 callx4=0xd0 callx8=0xe0 callx12=0xf0 rfi=0x3010 waiti=0x7000 ssr=0x400000
        ssl=0x401000 ssa8l=0x402000 ssa8b=0x403000 break.n=0xf02d""",
    "t": "ee.get_gpio_in=0x650804",
    "ur": "ee.set_bit_gpio_out=0x754004 ee.clr_bit_gpio_out=0x764004",
    "q t s*16": "ld.qr=0xcd2004 st.qr=0xcd6004",
    "q q2": "mv.qr=0x8f0004",
    "amount": "ssai=0x404000",
    "rotation": "rotw=0x408000",
    "r s left": "slli=0x10000",
    "r t right": "srai=0x210000",
    "r t s": "srli=0x410000",
    "r t from width": "extui=0x40000",
    "r s t+7": "sext=0x230000 clamps=0x330000",
    "t sr": "rsr=0x30000 wsr=0x130000 xsr=0x610000 wur=0xf30000",
    "r ur": "rur=0xe30000",
    "t s r*4-64": "l32e=0x90000 s32e=0x490000",
    "t s r*4": "l32i.n=8 s32i.n=9 s32nb=0x590000",
    "t literal": "l32r=1",
    "t s u8": "l8ui=2 s8i=0x4002",
    "t s u8*2": "l16ui=0x1002 l16si=0x9002 s16i=0x5002",
    "t s u8*4": """l32i=0x2002 s32i=0x6002 l32ai=0xb002 s32c1i=0xe002 s32ri=0xf002 lsi=3 ssi=0x4003
        lsip=0x8003 ssip=0xc003""",
    "t s12": "movi=0xa002",
    "s s7": "movi.n=0xc",
    "t s s8": "addi=0xc002",
    "t s s8*256": "addmi=0xd002",
    "r s t-1": "addi.n=0xb",
    "callee": "call0=5 call4=0x15 call8=0x25 call12=0x35",
    "to18": "j=6",
    "s frame": "entry=0x36",
    "s to12": "beqz=0x16 bnez=0x56 bltz=0x96 bgez=0xd6",
    "s to6": "beqz.n=0x8c bnez.n=0xcc",
    "s to8": "bf=0x76 bt=0x1076",
    "s end": "loop=0x8076 loopnez=0x9076 loopgtz=0xa076",
    "s b4 to8": "beqi=0x26 bnei=0x66 blti=0xa6 bgei=0xe6",
    "s b4u to8": "bltui=0xb6 bgeui=0xf6",
    "s bit to8": "bbci=0x6007 bbsi=0xe007",
    "s t to8": """bnone=7 beq=0x1007 blt=0x2007 bltu=0x3007 ball=0x4007 bbc=0x5007 bany=0x8007 bne=0x9007
        bge=0xa007 bgeu=0xb007 bnall=0xc007 bbs=0xd007""",
    "mw s": "ldinc=0x800004 lddec=0x900004",
}
OPCODES = {
    name: (word, operands.split())
    for operands, text in _BY_OPERANDS.items()
    for name, word in _numbered(text).items()
}
for _half, _halves in enumerate(["ll", "hl", "lh", "hh"]):
    OPCODES[f"umul.aa.{_halves}"] = (0x700004 | _half << 16, ["s", "t"])
    for _kind, _op2, _operands in [
        ("aa", 7, "s t"),
        ("ad", 3, "s my"),
        ("da", 6, "mx t"),
        ("dd", 2, "mx my"),
    ]:
        for _op1, _name in [(4, "mul"), (8, "mula"), (12, "muls")]:
            OPCODES[f"{_name}.{_kind}.{_halves}"] = (_op2 << 20 | _op1 + _half << 16 | 4, _operands.split())
    for _kind, _op2, _operands in [("da", 4, "mw s mx t"), ("dd", 0, "mw s mx my")]:
        for _step, _load in enumerate(["ldinc", "lddec"]):
            _word = _op2 + _step << 20 | 8 + _half << 16 | 4
            OPCODES[f"mula.{_kind}.{_halves}.{_load}"] = (_word, _operands.split())

_REGISTERS = {f"{kind}{number}": number for kind in "abfmq" for number in range(16)}


def _statement(name: str, texts: list[str], pc: int, value_of: Callable[[str], int] | None) -> bytes:
    """The bytes of one statement. With no `value_of`, only their count is right."""
    if name == ".org":
        return bytes(int(texts[0], 0) - pc)
    if name == ".align":
        return bytes(-pc % 4)
    if name == ".word":
        return ((value_of(texts[0]) if value_of else 0) & 0xFFFF_FFFF).to_bytes(4, "little")
    if name == "li":
        literal = pc + 6 & ~3
        return (
            _statement("j", [str(literal + 4)], pc, value_of).ljust(literal - pc, b"\0")
            + _statement(".word", texts[1:], literal, value_of)
            + _statement("l32r", [texts[0], str(literal)], literal + 4, value_of)
        )
    word, fields = OPCODES[name]
    for field, text in zip(fields, texts, strict=True) if value_of else ():
        assert value_of
        word |= _FIELDS[field](
            SPECIAL[text] if field in ("sr", "ur") and text in SPECIAL else value_of(text), pc
        )
    return word.to_bytes(2 if word & 8 else 3, "little")


def assemble(source: str, origin: int) -> tuple[bytes, dict[str, int]]:
    """The code, and the address of each label."""
    labels: dict[str, int] = {}
    statements = []
    pc = origin
    for line in re.split(r"[\n;]", re.sub(r"#.*", "", source)):
        *names, rest = line.split(":")
        for label in names:
            assert label.strip() not in labels, label
            labels[label.strip()] = pc
        if rest.strip():
            name, _, operands = rest.strip().partition(" ")
            statements.append((name, [text.strip() for text in operands.split(",") if text.strip()], pc))
            pc += len(_statement(*statements[-1], None))
    known = _REGISTERS | labels

    def value_of(text: str) -> int:
        return known[text] if text in known else int(eval(text, {}, known))

    return b"".join(_statement(*statement, value_of) for statement in statements), labels
