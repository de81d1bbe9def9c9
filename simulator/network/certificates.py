"""Tells whether a text holds a certificate that mbedTLS could read. Whom it vouches for is not checked."""

import binascii
import re
import ssl

# mbedTLS needs a line break after the first line, and allows spaces only at the ends of lines.
_PEM = re.compile(r"-----BEGIN CERTIFICATE----- ?\r?\n((?:[A-Za-z0-9+/=]| *\r?\n)+)-----END CERTIFICATE-----")


def has_certificate(text: str) -> bool:
    """One that can be read is enough, among several."""
    for body in _PEM.findall(text):
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=binascii.a2b_base64(body))
        except (ssl.SSLError, ValueError):
            continue
        return True
    return False
