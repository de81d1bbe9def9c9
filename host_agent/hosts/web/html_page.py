"""A program that turns HTML on stdin into Markdown on stdout. Its arguments are the URL and the charset."""

import re
import sys
from contextlib import suppress
from urllib.parse import urljoin

from bs4 import BeautifulSoup
from bs4.dammit import EncodingDetector
from markdownify import MarkdownConverter

_NOT_CONTENT = ["script", "style", "template", "svg", "nav", "iframe"]
# Browsers read these labels as GB18030, and pages rely on that.
_CHINESE_LABELS = ("gb2312", "gbk")


def _decode(body: bytes, charset: str) -> str:
    charset = charset or EncodingDetector.find_declared_encoding(body, is_html=True) or "utf-8"
    try:
        return body.decode("gb18030" if charset.lower() in _CHINESE_LABELS else charset, "replace")
    except LookupError:
        return body.decode(errors="replace")


def convert(body: bytes, url: str, charset: str) -> str:
    page = BeautifulSoup(_decode(body, charset).removeprefix("\N{BYTE ORDER MARK}"), "html.parser")
    for tag in page.find_all(_NOT_CONTENT):
        tag.extract()
    for image in page.find_all("img"):
        image.replace_with(str(image.get("alt", "")))
    for link in page.find_all("a", href=True):
        with suppress(ValueError):
            link["href"] = urljoin(url, str(link["href"]))
    converter = MarkdownConverter(heading_style="atx", escape_underscores=False, escape_asterisks=False)
    try:
        text = converter.convert_soup(page)
    except RecursionError:
        text = page.get_text("\n")
    return re.sub(r"\n{3,}", "\n\n", text).strip()


if __name__ == "__main__":
    sys.stdout.buffer.write(convert(sys.stdin.buffer.read(), *sys.argv[1:]).encode(errors="replace"))
