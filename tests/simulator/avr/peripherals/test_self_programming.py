"""SPM, the fuses and signature, and vectors in the boot section."""

import pytest

from simulator.errors import FirmwareCrash, NotSimulated
from simulator.images.firmware import read_firmware
from tests.simulator.rig import PRELUDE, Rig, compile_firmware

BOOT_STARTS = {"atmega328p": 0x7E00, "atmega2560": 0x3E000}
ROUTINES = """#include <avr/boot.h>
#define BOOT BOOTLOADER_SECTION __attribute__((noinline))
/* Puts `LDI r24, number` and RET at the start of a page. */
#define FILL(page, number) boot_page_fill(page, 0xE080 | (number)); boot_page_fill(page + 2, 0x9508)
BOOT void rewrite(uint32_t page, uint8_t number, uint8_t erases) {
  if (erases) boot_page_erase(page);
  boot_spm_busy_wait(); FILL(page, number); boot_page_write(page); boot_spm_busy_wait(); boot_rww_enable();
}
#define CALL(page) ((uint8_t (*)(void))((page) / 2))()
"""


@pytest.fixture
def boot(tmp_path):
    def build(main, declarations="", mcu="atmega328p"):
        source = f"{PRELUDE}{ROUTINES}{declarations}\nint main(void) {{ {main} for (;;) {{}} }}"
        placing = f"-Wl,--section-start=.bootloader={BOOT_STARTS[mcu]:#x}"
        return Rig(
            read_firmware(compile_firmware(tmp_path, "main.c", source, mcu, "-std=gnu11", placing)), mcu
        )

    return build


@pytest.mark.parametrize(
    ("mcu", "page"), [("atmega328p", 0x2000), ("atmega328p", 0x7000), ("atmega2560", 0x1F000)]
)
def test_rewritten_code_runs_in_place_of_what_was_translated(boot, mcu, page):
    main = f"""for (uint8_t n = 5; n < 8; n++) {{
        rewrite({page}, n, 1); long sum = 0; for (int k = 0; k < 1000; k++) sum += CALL({page}); say(sum);
      }}
      rewrite({page}, 9, 0); say(CALL({page}));"""
    assert boot(main, mcu=mcu).said(50) == [5000, 6000, 7000, 7 & 9]


def test_a_page_above_128_kb_and_it_lasts_over_a_reset(boot):
    rig = boot("say(pgm_read_byte_far(0x30100)); rewrite(0x30100, 3, 1);", mcu="atmega2560").run_ms(20)
    rig.engine.reset()
    assert rig.said() == [255, 0x83]


@pytest.mark.parametrize(("page", "status", "halted"), [(0x2000, 0x43, 0), (0x7000, 0, 1)])
def test_the_cpu_goes_on_only_while_the_rww_section_is_programmed(boot, page, status, halted):
    function = f"""uint8_t status; uint16_t first, last;
      BOOT void erase(void) {{ TCCR1B = 2; boot_page_erase({page}); status = SPMCSR; first = TCNT1;
        boot_spm_busy_wait(); last = TCNT1; boot_rww_enable(); }}"""
    said = boot("erase(); say(status); say(first / 9000); say(last / 200);", function).said()
    assert said == [status, halted, 45]


def test_running_in_the_busy_section_is_a_crash_and_a_reset_frees_it(boot):
    rig = boot("say(1); _delay_ms(1); erase();", "BOOT void erase(void) { boot_page_erase(0x2000); }")
    with pytest.raises(FirmwareCrash, match="boot_rww_enable"):
        rig.run_ms(5)
    rig.engine.reset()
    assert rig.said(0.5) == [1, 1]


def test_outside_the_boot_section_it_is_a_crash(boot):
    rig = boot("FILL(0x2000, 1); boot_page_write(0x2000); boot_spm_busy_wait(); say(pgm_read_byte(0x2000));")
    with pytest.raises(FirmwareCrash, match=r"SPM does nothing .* 0x7e00"):
        rig.run_ms(20)


def test_a_command_expires(boot):
    function = """BOOT void late(void) {
      asm volatile("out 0x37, %0 $ nop $ nop $ nop $ nop $ spm" :: "r"(3), "z"(0)); }"""
    assert boot("late(); say(SPMCSR);", function).said() == [0]


def test_setting_lock_bits_is_refused(boot):
    with pytest.raises(NotSimulated, match="BLBSET"):
        boot("lock();", "BOOT void lock(void) { boot_lock_bits_set(4); }").run_ms(1)


@pytest.mark.parametrize(
    ("mcu", "boot_bytes", "high_fuses"),
    [("atmega328p", 512, 0xDE), ("atmega328p", 2048, 0xDA), ("atmega2560", 8192, 0xD8)],
)
def test_the_fuses_are_arduinos_and_the_signature_the_chips(make, mcu, boot_bytes, high_fuses):
    main = """for (int n = 0; n < 4; n++) say(boot_lock_fuse_bits_get(n));
      say(boot_signature_byte_get(2) == SIGNATURE_1 && boot_signature_byte_get(4) == SIGNATURE_2);
      say(pgm_read_word(0));"""
    rig = make.c(main, "#include <avr/boot.h>\n#define SIGRD 5", mcu).again(boot_bytes=boot_bytes)
    assert rig.said() == [0xFF, 0xCF, 0xFD, high_fuses, 1, 0x940C]


@pytest.mark.parametrize(
    ("arming", "table"), [("out MCUCR, r16", 2), ("nop", 1), ("out MCUCR, r16 $ lpm $ nop", 1)]
)
def test_ivsel_moves_the_vectors_by_its_timed_sequence(make, arming, table):
    rig = make.assembly(f"""rjmp begin $ .org 4 * SPM_READY_vect_num
      ldi r20, 1 $ rjmp .-2
      begin: ldi r16, 1 $ ldi r17, 2 $ {arming} $ out MCUCR, r17
      ldi r16, 0x80 $ out SPMCSR, r16 $ sei $ rjmp .-2
      .org 0x7E00 + 4 * SPM_READY_vect_num
      ldi r20, 2 $ rjmp .-2""")
    assert rig.run_ms(1).core.data[20] == table
