"""The lines with which an ESP32 reports a crash, as regular expressions. A group captures the cause."""

PANIC = r"Guru Meditation Error: Core(?: +\d panic'ed \(([\w ]+)\))?"
ABORTS = (
    r"(abort\(\) was called) at PC",
    # The function comes before the file and line. In C++ it is a signature, with spaces: `void setup()`.
    r"(?m:^)(assert failed): [^\r\n]+ \S+:\d+",
    r"\*\*\*ERROR\*\*\* A (stack overflow in task ?\w*)",
)
BROWNOUT = r"Brownout detector was triggered"
