"""Where each chip's RMT has its fields and its interrupt flags."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from simulator.esp32.peripherals.channels import ABSENT, Bits


@dataclass(frozen=True)
class TxFields:
    TX_START: Bits
    MEM_RD_RST: Bits
    TX_CONTI_MODE: Bits
    MEM_TX_WRAP_EN: Bits
    IDLE_OUT_LV: Bits
    IDLE_OUT_EN: Bits
    DIV_CNT: Bits
    MEM_SIZE: Bits
    CARRIER_EN: Bits
    CARRIER_OUT_LV: Bits
    CARRIER_DUTY: Bits
    TX_LIM: Bits
    MEM_RADDR_EX: Bits
    STATE: Bits
    MEM_EMPTY: Bits
    TX_STOP: Bits = ABSENT
    CARRIER_EFF_EN: Bits = ABSENT
    CONF_UPDATE: Bits = ABSENT
    DMA_ACCESS_EN: Bits = ABSENT
    TX_LOOP_NUM: Bits = ABSENT
    TX_LOOP_CNT_EN: Bits = ABSENT
    LOOP_COUNT_RESET: Bits = ABSENT
    LOOP_STOP_EN: Bits = ABSENT
    TX_SIM: Bits = ABSENT
    """A bit for each channel, and then the one that enables them."""


@dataclass(frozen=True)
class RxFields:
    RX_EN: Bits
    MEM_WR_RST: Bits
    MEM_OWNER: Bits
    RX_FILTER_EN: Bits
    RX_FILTER_THRES: Bits
    DIV_CNT: Bits
    IDLE_THRES: Bits
    MEM_SIZE: Bits
    MEM_WADDR_EX: Bits
    MEM_FULL: Bits
    MEM_RX_WRAP_EN: Bits = ABSENT
    RX_LIM: Bits = ABSENT
    CARRIER_EN: Bits = ABSENT
    CARRIER_OUT_LV: Bits = ABSENT
    CARRIER_RM: Bits = ABSENT
    CONF_UPDATE: Bits = ABSENT
    DMA_ACCESS_EN: Bits = ABSENT


@dataclass(frozen=True)
class Flags:
    """The bits of channel 0 in INT_RAW. Those for the end and for errors are `stride` apart."""

    end: int
    error: int
    threshold: int
    loop: int = 0
    stride: int = 1


@dataclass(frozen=True)
class RmtSpec:
    channels: int
    """That transmit, and as many that receive."""
    first_rx_block: int
    block_words: int
    RAM: int
    first_output: int
    first_input: int
    INT_RAW: int
    tx: TxFields
    rx: RxFields
    tx_flags: Flags
    rx_flags: Flags
    settings: tuple[range, ...]
    """The registers whose writes take effect at once."""
    resets: Mapping[range, int]
    SYS_CONF: Bits = ABSENT
    REF_ALWAYS_ON: Bits = ABSENT
    """A chip has one or the other, to choose the clock."""


ESP32 = RmtSpec(
    channels=8,
    first_rx_block=0,
    block_words=64,
    RAM=0x800,
    first_output=87,
    first_input=83,
    INT_RAW=0xA0,
    tx=TxFields(
        TX_START=Bits(0x24, 8, 0),
        MEM_RD_RST=Bits(0x24, 8, 3),
        TX_CONTI_MODE=Bits(0x24, 8, 6),
        MEM_TX_WRAP_EN=Bits(0xF0, 0, 1),
        IDLE_OUT_LV=Bits(0x24, 8, 18),
        IDLE_OUT_EN=Bits(0x24, 8, 19),
        DIV_CNT=Bits(0x20, 8, 0, 8),
        MEM_SIZE=Bits(0x20, 8, 24, 4),
        CARRIER_EN=Bits(0x20, 8, 28),
        CARRIER_OUT_LV=Bits(0x20, 8, 29),
        CARRIER_DUTY=Bits(0xB0, 4, 0, 32),
        TX_LIM=Bits(0xD0, 4, 0, 9),
        MEM_RADDR_EX=Bits(0x60, 4, 12, 10),
        STATE=Bits(0x60, 4, 24, 3),
        MEM_EMPTY=Bits(0x60, 4, 29),
    ),
    rx=RxFields(
        RX_EN=Bits(0x24, 8, 1),
        MEM_WR_RST=Bits(0x24, 8, 2),
        MEM_OWNER=Bits(0x24, 8, 5),
        RX_FILTER_EN=Bits(0x24, 8, 7),
        RX_FILTER_THRES=Bits(0x24, 8, 8, 8),
        DIV_CNT=Bits(0x20, 8, 0, 8),
        IDLE_THRES=Bits(0x20, 8, 8, 16),
        MEM_SIZE=Bits(0x20, 8, 24, 4),
        MEM_WADDR_EX=Bits(0x60, 4, 0, 10),
        MEM_FULL=Bits(0x60, 4, 28),
    ),
    tx_flags=Flags(end=0, error=2, threshold=24, stride=3),
    rx_flags=Flags(end=1, error=2, threshold=0, stride=3),
    settings=(range(0x20, 0x60, 4),),
    resets={
        range(0x20, 0x60, 8): 0x31100002,
        range(0x24, 0x60, 8): 0xF20,
        range(0xB0, 0xD0, 4): 0x400040,
        range(0xD0, 0xF0, 4): 0x80,
    },
    REF_ALWAYS_ON=Bits(0x24, 8, 17),
)


def _later_tx(conf: int, status: int, carrier: int, limit: int) -> TxFields:
    """The C3's, at these offsets."""
    return TxFields(
        TX_START=Bits(conf, 4, 0),
        MEM_RD_RST=Bits(conf, 4, 1),
        TX_CONTI_MODE=Bits(conf, 4, 3),
        MEM_TX_WRAP_EN=Bits(conf, 4, 4),
        IDLE_OUT_LV=Bits(conf, 4, 5),
        IDLE_OUT_EN=Bits(conf, 4, 6),
        TX_STOP=Bits(conf, 4, 7),
        DIV_CNT=Bits(conf, 4, 8, 8),
        MEM_SIZE=Bits(conf, 4, 16, 4),
        CARRIER_EFF_EN=Bits(conf, 4, 20),
        CARRIER_EN=Bits(conf, 4, 21),
        CARRIER_OUT_LV=Bits(conf, 4, 22),
        CONF_UPDATE=Bits(conf, 4, 24),
        CARRIER_DUTY=Bits(carrier, 4, 0, 32),
        TX_LIM=Bits(limit, 4, 0, 9),
        TX_LOOP_NUM=Bits(limit, 4, 9, 10),
        TX_LOOP_CNT_EN=Bits(limit, 4, 19),
        LOOP_COUNT_RESET=Bits(limit, 4, 20),
        MEM_RADDR_EX=Bits(status, 4, 0, 9),
        STATE=Bits(status, 4, 9, 3),
        MEM_EMPTY=Bits(status, 4, 22),
    )


def _later_rx(conf: int, status: int, carrier: int, limit: int) -> RxFields:
    """The C3's, at these offsets."""
    return RxFields(
        DIV_CNT=Bits(conf, 8, 0, 8),
        IDLE_THRES=Bits(conf, 8, 8, 15),
        MEM_SIZE=Bits(conf, 8, 23, 3),
        CARRIER_EN=Bits(conf, 8, 28),
        CARRIER_OUT_LV=Bits(conf, 8, 29),
        RX_EN=Bits(conf + 4, 8, 0),
        MEM_WR_RST=Bits(conf + 4, 8, 1),
        MEM_OWNER=Bits(conf + 4, 8, 3),
        RX_FILTER_EN=Bits(conf + 4, 8, 4),
        RX_FILTER_THRES=Bits(conf + 4, 8, 5, 8),
        MEM_RX_WRAP_EN=Bits(conf + 4, 8, 13),
        CONF_UPDATE=Bits(conf + 4, 8, 15),
        MEM_WADDR_EX=Bits(status, 4, 0, 10),
        MEM_FULL=Bits(status, 4, 26),
        CARRIER_RM=Bits(carrier, 4, 0, 32),
        RX_LIM=Bits(limit, 4, 0, 9),
    )


ESP32C3 = RmtSpec(
    channels=2,
    first_rx_block=2,
    block_words=48,
    RAM=0x400,
    first_output=51,
    first_input=51,
    INT_RAW=0x38,
    tx=replace(_later_tx(0x10, 0x28, 0x48, 0x58), TX_SIM=Bits(0x6C, 0, 0, 3)),
    rx=_later_rx(0x18, 0x30, 0x50, 0x60),
    tx_flags=Flags(end=0, error=4, threshold=8, loop=12),
    rx_flags=Flags(end=2, error=6, threshold=10),
    settings=(range(0x10, 0x28, 4), range(0x58, 0x70, 4)),
    resets={
        range(0x10, 0x18, 4): 0x710200,
        range(0x18, 0x28, 8): 0x30FFFF02,
        range(0x1C, 0x28, 8): 0x1E8,
        range(0x48, 0x50, 4): 0x400040,
        range(0x58, 0x68, 4): 0x80,
        range(0x68, 0x6C, 4): 0x05000010,
    },
    SYS_CONF=Bits(0x68, 0, 0, 32),
)

ESP32S3 = RmtSpec(
    channels=4,
    first_rx_block=4,
    block_words=48,
    RAM=0x800,
    first_output=81,
    first_input=81,
    INT_RAW=0x70,
    tx=replace(
        _later_tx(0x20, 0x50, 0x80, 0xA0),
        MEM_RADDR_EX=Bits(0x50, 4, 0, 10),
        STATE=Bits(0x50, 4, 22, 3),
        MEM_EMPTY=Bits(0x50, 4, 25),
        DMA_ACCESS_EN=Bits(0x20, 4, 25),
        LOOP_STOP_EN=Bits(0xA0, 4, 21),
        TX_SIM=Bits(0xC4, 0, 0, 5),
    ),
    rx=replace(
        _later_rx(0x30, 0x60, 0x90, 0xB0), MEM_SIZE=Bits(0x30, 8, 24, 4), DMA_ACCESS_EN=Bits(0x30, 8, 23)
    ),
    tx_flags=Flags(end=0, error=4, threshold=8, loop=12),
    rx_flags=Flags(end=16, error=20, threshold=24),
    settings=(range(0x20, 0x50, 4), range(0xA0, 0xC8, 4)),
    resets={
        range(0x20, 0x30, 4): 0x710200,
        range(0x30, 0x50, 8): 0x317FFF02,
        range(0x34, 0x50, 8): 0x1E8,
        range(0x80, 0x90, 4): 0x400040,
        range(0xA0, 0xC0, 4): 0x80,
        range(0xC0, 0xC4, 4): 0x05000010,
    },
    SYS_CONF=Bits(0xC0, 0, 0, 32),
)
