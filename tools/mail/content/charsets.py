"""What the charset labels of real mail mean."""

import codecs
import re

from tools.core.text.decoding import decode_unlabelled

# Mail programs name the small charset and write its superset.
_MEANT = {
    "ascii": "utf-8-sig",
    "utf-8": "utf-8-sig",
    "iso8859-1": "cp1252",
    "iso8859-9": "cp1254",
    "iso8859-11": "cp874",
    "tis-620": "cp874",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "big5": "cp950",
    "euc_kr": "cp949",
    "shift_jis": "cp932",
    "iso2022_jp": "iso2022_jp_ext",
}
_SPELLING = re.compile(r"^x-|(?<=8859-[68])-[ie]$|(?<=windows-31)j$")
_ALIASES = {"windows-874": "cp874", "windows-31": "cp932", "unicode-1-1-utf-7": "utf-7"}
# Python also has codecs that are no charsets, such as `zlib` and the quadratic `punycode`.
_CHARSET = re.compile(r"utf|iso|cp|gb|big5|euc|shift|koi8|mac|hz|johab")


def codec(label: str) -> str:
    """The Python codec for a label. A missing or unknown label means UTF-8."""
    label = _SPELLING.sub("", label[:40].strip().lower())
    try:
        name = codecs.lookup(_ALIASES.get(label, label)).name
    except (LookupError, ValueError):
        name = "utf-8"
    return _MEANT.get(name) or (name if _CHARSET.match(name) else "utf-8-sig")


def decode(content: bytes, label: str) -> str:
    """Text that is not in the charset of its label is guessed. A few damaged characters do not make a label wrong."""
    text = content.decode(codec(label), "replace")
    damaged = text.count("\ufffd")
    if not damaged:
        return text
    intact = len(text) - len(text.encode("ascii", "ignore")) - damaged
    if intact >= damaged:
        return text
    return decode_unlabelled(content) or text
