"""An Xtensa core's registers, the fields of PS, and the causes of exceptions."""

from simulator.cpu32.isa import Layout, RegisterFile, Word

# PS
INTLEVEL, EXCM, UM, WOE = 0xF, 0x10, 0x20, 0x4_0000
OWB_BIT, CALLINC_BIT = 8, 16
OWB, CALLINC = 0xF << OWB_BIT, 3 << CALLINC_BIT
PS_BITS = INTLEVEL | EXCM | UM | OWB | CALLINC | WOE

# EXCCAUSE
ILLEGAL, SYSCALL, FETCH_ERROR, LOAD_STORE_ERROR, LEVEL_1_INTERRUPT, ALLOCA, DIVIDE_BY_ZERO = range(7)
UNALIGNED, ADDRESS_ERROR = 9, 15
FETCH_PROHIBITED, LOAD_PROHIBITED, STORE_PROHIBITED = 20, 28, 29
COPROCESSOR_DISABLED = 32
CAUSE_NAMES = {
    ILLEGAL: "IllegalInstruction",
    SYSCALL: "Syscall",
    FETCH_ERROR: "InstructionFetchError",
    LOAD_STORE_ERROR: "LoadStoreError",
    DIVIDE_BY_ZERO: "IntegerDivideByZero",
    UNALIGNED: "LoadStoreAlignment",
    ADDRESS_ERROR: "LoadStorePIFAddrError",
    FETCH_PROHIBITED: "InstrFetchProhibited",
    LOAD_PROHIBITED: "LoadProhibited",
    STORE_PROHIBITED: "StoreProhibited",
}
"""As ESP-IDF's panic handler spells them."""

# DEBUGCAUSE
DBREAK, BREAK, BREAK_N = 4, 8, 16
DBNUM_BIT = 8

# DBREAKC
WATCH_LOADS, WATCH_STORES, WATCH_MASK = 1 << 30, 1 << 31, 0x3F

FPU, VECTOR_UNIT = 0, 3
"""Their bits in CPENABLE."""
WINDOW_REGISTERS = 16
REGION_BIT, REGIONS = 29, 8
BYPASS_CACHE = 2

LAYOUT = Layout()
_word = LAYOUT.word


def word_of(file: RegisterFile, number: int) -> Word:
    return Word(file.offset + 4 * number)


AR = LAYOUT.file(64)
WINDOWBASE, WINDOWSTART = _word(), _word(1)
ROOM = _word(WINDOW_REGISTERS)
"""How many of the window's registers can be used with no overflow. It follows from the two above and PS."""
PS = _word(INTLEVEL | EXCM)
SAR, LBEG, LEND, LCOUNT, BR, SCOMPARE1, ACCLO, ACCHI = (_word() for _ in range(8))
INTERRUPT, INTENABLE, CPENABLE = _word(), _word(), _word()
EXCCAUSE, EXCVADDR, DEPC, DEBUGCAUSE = (_word() for _ in range(4))
VECBASE = _word(0x4000_0000)
EPC, EPS, EXCSAVE = (LAYOUT.file(8) for _ in range(3))
"""By level."""
CCOUNT_OFFSET = _word()
"""CCOUNT less the machine's count of cycles."""
CCOMPARE, MR, MISC = LAYOUT.file(3), LAYOUT.file(4), LAYOUT.file(4)
PRID, THREADPTR, LITBASE, MEMCTL, DDR, ICOUNT, ERACCESS = (_word() for _ in range(7))
ATOMCTL = _word(0x28)
IBREAKA, DBREAKA, DBREAKC = (LAYOUT.file(2) for _ in range(3))
WATCH_START, WATCH_BYTES = _word(), _word()
"""A range that holds the address of each store that could hit a watchpoint."""
ITLB, DTLB = LAYOUT.file(REGIONS), LAYOUT.file(REGIONS)
"""The attribute of each region of 512 MiB."""
FR, FCR, FSR = LAYOUT.file(16), _word(), _word()
EXPSTATE, F64 = _word(), LAYOUT.file(3)
QR = LAYOUT.file(32)
"""Four words for each of the S3's vector registers."""
VECTOR_STATE = LAYOUT.file(19)
"""The S3's user registers, by number."""
GPIO_OUT = word_of(VECTOR_STATE, 12)
