"""STK500 version 1 (Atmel's note AVR061), as optiboot speaks it."""

from simulator.bootloaders.avr import AvrMemories

IN_SYNC, OK, END = b"\x14", b"\x10", 0x20
GET_SYNC, GET_PARAMETER, SET_DEVICE, SET_DEVICE_EXT = 0x30, 0x41, 0x42, 0x45
ENTER_PROGMODE, LEAVE_PROGMODE, LOAD_ADDRESS, UNIVERSAL = 0x50, 0x51, 0x55, 0x56
PROG_PAGE, READ_PAGE, READ_SIGN = 0x64, 0x74, 0x75
GREETING = bytes([GET_SYNC, END])

_ARGUMENT_BYTES = {
    GET_PARAMETER: 1,
    SET_DEVICE: 20,
    SET_DEVICE_EXT: 5,
    LOAD_ADDRESS: 2,
    UNIVERSAL: 4,
    PROG_PAGE: 3,
    READ_PAGE: 3,
}
_VERSION = {0x81: 4, 0x82: 4}
"""The major and the minor, by parameter."""
_OTHER_PARAMETERS = 3
_LONGEST_PAGE = 256
_EEPROM = ord("E")


class Stk500v1:
    """The bootloader's side of STK500 version 1.

    Unlike optiboot, it must be greeted first, so that typed text is never taken for a command.
    """

    def __init__(self, memories: AvrMemories) -> None:
        self.is_uploading = self.has_left = False
        self._memories = memories
        self._pending = bytearray()
        self._is_greeted = False
        self._address = 0

    @staticmethod
    def is_uploader(opening: bytes) -> bool:
        return opening == GREETING * 2

    def receive(self, data: bytes) -> bytes:
        pending, answers = self._pending, bytearray()
        pending += data
        while pending and not self.has_left:
            length = self._command_length()
            if length and len(pending) < length:
                break
            if not length or pending[length - 1] != END:
                self.has_left = True
                # The start of typed text, such as "0 1", gets no answer.
                return bytes(answers) if self.is_uploading else b""
            answers += IN_SYNC + self._answer(pending[0], bytes(pending[1 : length - 1])) + OK
            del pending[:length]
        return bytes(answers)

    def _command_length(self) -> int | None:
        command, arguments = self._pending[0], self._pending[1:3]
        first_commands = (GET_PARAMETER, SET_DEVICE, ENTER_PROGMODE, LEAVE_PROGMODE, LOAD_ADDRESS, READ_SIGN)
        if not (self.is_uploading or command == GET_SYNC or (self._is_greeted and command in first_commands)):
            return None
        length = 2 + _ARGUMENT_BYTES.get(command, 0)
        if command in (PROG_PAGE, READ_PAGE) and len(arguments) == 2:
            if (count := int.from_bytes(arguments)) > _LONGEST_PAGE:
                return None
            length += count if command == PROG_PAGE else 0
        return length

    def _answer(self, command: int, arguments: bytes) -> bytes:
        memories = self._memories
        self._is_greeted = True
        self.is_uploading |= command != GET_SYNC
        if command == GET_PARAMETER:
            return bytes([_VERSION.get(arguments[0], _OTHER_PARAMETERS)])
        if command == UNIVERSAL:
            return b"\0"
        if command == READ_SIGN:
            return memories.signature
        if command == READ_PAGE:
            memory = memories.eeprom if arguments[2] == _EEPROM else memories.flash
            return memory.read(self._address, int.from_bytes(arguments[:2]))
        if command == PROG_PAGE:
            write = memories.eeprom.write if arguments[2] == _EEPROM else memories.write_page
            write(self._address, arguments[3:])
        elif command == LOAD_ADDRESS:
            self._address = 2 * int.from_bytes(arguments, "little")
        elif command == LEAVE_PROGMODE:
            self.has_left = True
        return b""
