"""Tells an error that the chip's own toolchain would not give from a mistake in the sketch."""

import difflib
import functools
import re
from dataclasses import replace

from device_tools.build.esp32.core_version import UNKNOWN_NAME
from device_tools.build.esp32.target import PLATFORM
from device_tools.build.result import Diagnostic

_HEADERS = re.compile(
    r"(?:driver|soc|hal|rom|freertos|lwip|mbedtls|xtensa|riscv|esp32\w*|esp_\w+|class|netinet|arpa)/.+\.h"
    r"|(?:esp_\w+|esp32-hal-[\w-]+|nvs\w*|mqtt_client|mdns|cJSON|sdmmc_cmd|ulp\w*|netdb|cbuf|base64|core_version"
    r"|libb64/\w+|BLE\w+|BluetoothSerial|BT\w+|SimpleBLE|SD|SD_MMC|SPIFFS|FFat|FS|vfs_api|Update|HTTPUpdate\w*"
    r"|HWCDC|ArduinoOTA|ESPmDNS|DNSServer|AsyncUDP|NetBIOS|ETH|PPP|Network(?:Client|Server|Udp|ClientSecure)?"
    r"|WiFi(?:AP|STA|Scan|Generic|Type|Udp|UDP|Prov|Server)|ESP32_NOW\w*|ESP_(?:I2S|SR)|I2S|USB(?:HID\w*|CDC|MSC)?"
    r"|RMaker\w*|Insights|Zigbee|Matter|OThreadCLI|FunctionalInterrupt|(?:MD5|SHA1|HEX)Builder|uri/Uri\w+)\.h"
)
# ESP-IDF's names begin with their component. Where a sketch's often do too, only calls and types count.
_OF_ESP_IDF = re.compile(
    r"(?:esp|ets|nvs|mbedtls|lwip|pcnt|mcpwm|twai|sdmmc|ulp|heap_caps|multi_heap|xthal|pthread|httpd|rtc_gpio)_\w+"
    r"|(?:ESP|MALLOC_CAP|RTC_CNTL|RTC_IO|APB_CTRL|DPORT|PCNT|MCPWM|TWAI|DR_REG|SOC|PERIPH|PIN_FUNC)_\w+"
    r"|(?:gpio|ledc|rmt|i2s|i2c|spi|uart|adc[12]?|dac|timer|gptimer|touch_pad|rtc|periph|wifi|sntp)_\w+(?:_t|\()"
    r"|(?:READ|WRITE|SET|CLEAR|GET)_PERI_REG\w*|REG_(?:GET|SET|CLR)_\w+"
)
_OF_THE_CORE = re.compile(
    r"(?:x|v|ux|pv)(?:StreamBuffer|MessageBuffer|Ringbuffer)[A-Z]\w+|(?:StreamBuffer|MessageBuffer|Ringbuf)Handle_t"
    r"|\w+TaskNotify\w*Indexed\w*|vTask(?:List|GetRunTimeStats|GetInfo|StartScheduler|EndScheduler|SetTimeOutState)"
    r"|uxTaskGetSystemState|TaskStatus_t|TimeOut_t|xTaskCheckForTimeOut|xTaskGetIdleTaskHandle\w*"
    r"|\w+ThreadLocalStoragePointer|vQueueAddToRegistry|hallRead|temperatureRead|bt(?:Start|Stop|Started)"
    r"|sigmaDelta\w+|analogContinuous\w*|ledcFade\w*|perimanSet\w+|pinMatrix\w+|psramInit|ps_realloc"
    r"|i2c(?:Init|Deinit|Read|Write|Slave\w+)|spi(?:StartBus|StopBus|Transfer\w+|Write\w+)|log_buf_[ewidv]"
    r"|USBSerial|HWCDC|EXT_RAM(?:_BSS)?_ATTR|CONFIG_[A-Z0-9_]+|adjtime"
)
_OTHERS = {
    r"'(.+)' is unavailable: not simulated": r"\1",
    r"(the C library's system call \w+) is unavailable": r"\1",
    r"cannot use '(?:try|throw)' with exceptions disabled": "C++ exception handling",
    r"inline assembly is disabled|in asm\b|invalid instruction": "Xtensa or RISC-V assembly",
    r"named '(\w*thread|\w*mutex|condition_variable|future|async)' in \w+ 'std'": r"std::\1",
}
_TYPO_LIKENESS = 0.88


def is_header_of_the_core(header: str) -> bool:
    return _HEADERS.fullmatch(header) is not None


def marked(diagnostic: Diagnostic) -> Diagnostic:
    """It says so, if the error is for want of something that the real core has."""
    if diagnostic.severity != "error" or not (lacking := _lacking(diagnostic)):
        return diagnostic
    return replace(diagnostic, message=f"{lacking} is not simulated", not_simulated=lacking)


def _lacking(diagnostic: Diagnostic) -> str | None:
    message = diagnostic.message
    if (diagnostic.file or "").lower().endswith(".s"):
        return "Xtensa or RISC-V assembly"
    if re.search(r"NimBLE[^/\\]*[/\\]src[/\\]", diagnostic.file or ""):
        return "Bluetooth"
    if missing := re.match(r"(.+): No such file or directory", message):
        return missing[1] if is_header_of_the_core(missing[1]) else None
    if unknown := UNKNOWN_NAME.search(message):
        name, meant = unknown.groups("")
        return name if _is_real(name, meant, diagnostic.source or "") else None
    if re.match(r"undefined reference to `(__cxa_\w*(exception|throw)|__dynamic_cast|.*__cxxabiv1)", message):
        return "C++ exception handling or RTTI"
    if undefined := re.match(r"undefined reference to `((\w+)(?:::[~\w]+)*)", message):
        name = undefined[2]
        is_real = _is_declared(name) or _OF_THE_CORE.fullmatch(name) or _OF_ESP_IDF.fullmatch(name)
        return undefined[1] if (is_real or name == "std") and name not in ("setup", "loop") else None
    for pattern, lacking in _OTHERS.items():
        if found := re.search(pattern, message):
            return found.expand(lacking)
    return None


def _is_real(name: str, meant: str, line: str) -> bool:
    """For an undeclared name. `meant` is the compiler's guess."""
    if _OF_THE_CORE.fullmatch(name):
        return True
    if difflib.SequenceMatcher(None, name.lower(), meant.lower()).ratio() > _TYPO_LIKENESS:
        return False
    spellings = [name, f"{name}("] if re.search(rf"\b{name}\s*\(", line) else [name]
    return any(map(_OF_ESP_IDF.fullmatch, spellings)) and not re.search(rf"\b{name}\b", _headers())


def _is_declared(name: str) -> bool:
    """Whether one of our headers has such a class or free function."""
    declaration = rf"^(?:class {name}\b|[a-zA-Z][\w \t*&]*[ *&]{name}\()"
    return re.search(declaration, _headers(), re.MULTILINE) is not None


@functools.cache
def _headers() -> str:
    return "\n".join(header.read_text(encoding="utf-8") for header in PLATFORM.rglob("*.h"))
