"""The numbers of the interrupt sources that are simulated. The names are those of each chip's manual."""


def _numbered(first: int, *names: str) -> dict[str, int]:
    return {name: number for number, name in enumerate(names, first)}


_FROM_CPU = ("FROM_CPU0", "FROM_CPU1", "FROM_CPU2", "FROM_CPU3")
_SYSTIMER = ("SYSTIMER0", "SYSTIMER1", "SYSTIMER2")
_ESP32_TIMERS = [f"TIMG{group}_{timer}" for group in "01" for timer in ("T0", "T1", "WDT", "LACT")]

ESP32 = {
    "WIFI_MAC": 0,
    **_numbered(14, *_ESP32_TIMERS, "GPIO", "GPIO_NMI", *_FROM_CPU, "SPI0", "SPI1", "SPI2", "SPI3"),
    **_numbered(32, "I2S0", "I2S1", "UART0", "UART1", "UART2"),
    "LEDC": 43,
    **_numbered(46, "RTC_CORE", "RMT", "PCNT", "I2C0", "I2C1", "RSA", "SPI1_DMA", "SPI2_DMA", "SPI3_DMA"),
    **_numbered(56, "FRC1", "FRC2", *(f"{name}_EDGE" for name in _ESP32_TIMERS)),
}

ESP32C3 = {
    "WIFI_MAC": 0,
    **_numbered(16, "GPIO", "GPIO_NMI", "SPI1", "SPI2", "I2S0", "UART0", "UART1", "LEDC"),
    **_numbered(26, "USB_DEVICE", "RTC_CORE", "RMT", "I2C0"),
    **_numbered(32, "TIMG0_T0", "TIMG0_WDT", "TIMG1_T0", "TIMG1_WDT"),
    **_numbered(37, *_SYSTIMER),
    **_numbered(43, "APB_ADC", "DMA_CH0", "DMA_CH1", "DMA_CH2", "RSA", "AES", "SHA", *_FROM_CPU),
}

ESP32S3 = {
    "WIFI_MAC": 0,
    **_numbered(16, "GPIO", "GPIO_NMI", "GPIO2", "GPIO_NMI2", "SPI1", "SPI2", "SPI3"),
    **_numbered(25, "I2S0", "I2S1", "UART0", "UART1", "UART2"),
    "LEDC": 35,
    **_numbered(39, "RTC_CORE", "RMT", "PCNT", "I2C0", "I2C1"),
    **_numbered(50, "TIMG0_T0", "TIMG0_T1", "TIMG0_WDT", "TIMG1_T0", "TIMG1_T1", "TIMG1_WDT"),
    **_numbered(57, *_SYSTIMER),
    **_numbered(65, "APB_ADC", *(f"DMA_{way}_CH{channel}" for way in ("IN", "OUT") for channel in range(5))),
    **_numbered(76, "RSA", "AES", "SHA", *_FROM_CPU),
    "USB_DEVICE": 96,
}
