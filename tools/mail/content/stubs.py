"""Whether a mail's plain alternative only stands in for its HTML."""

import re

# In letters and digits, outside links.
LONGEST_POINTER = 200
SMALLEST_SHARE = 2 / 3

_LINK = re.compile(r"(?:https?://|www\.|mailto:|cid:)[^\s<>]+")
_POINTER = re.compile(
    r"html|browser|web version|(?:view|read)\b.{0,30}\bonline|navigateur|navegador|przeglądar|браузер|浏览器|瀏覽器"
    r"|ブラウザ|브라우저",
    re.IGNORECASE,
)
_ASCII = re.compile(r"[\x00-\x7f]+")
_SIGNS = bytes(code for code in range(128) if not chr(code).isalnum())
_MARKUP = re.compile(r"<(?:!doctype|html|body|table|div|span|p|br)[\s/>]|<a href", re.IGNORECASE)


def is_stub(plain: str, visible: str) -> bool:
    """`visible` is the text of the HTML."""
    words = _LINK.sub("", plain)
    size = _size(words)
    return (
        not size
        or (size <= LONGEST_POINTER and _POINTER.search(words) is not None)
        or size < SMALLEST_SHARE * _size(_LINK.sub("", visible))
        or _MARKUP.search(plain) is not None
    )


def _size(text: str) -> int:
    """ASCII is counted as bytes, which is many times faster."""
    in_ascii = len(text.encode("ascii", "ignore").translate(None, _SIGNS))
    return in_ascii + sum(map(str.isalnum, _ASCII.sub("", text)))
