"""HTML as flat text: what a reader sees, and apart from it what is hidden."""

import re
from typing import TYPE_CHECKING, NamedTuple

from tools.core.text.clean import clean, one_line
from tools.mail.content.html import dom, sight
from tools.mail.content.html.styles import Appearance, Sheet

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

MAX_QUOTE_DEPTH = 10

# Marks between pieces of text. They are control characters, which the text itself has lost by then.
_LINE, _PARAGRAPH, _ROW, _CELL, _QUOTE, _UNQUOTE, _KEPT_SPACE = "\x01\x02\x03\x04\x05\x06\x07"
_MARKS = re.compile(r"([\x01-\x06\n][\x01-\x06\n ]*)")
_BLOCKS = "div center section article header footer main nav aside address figure figcaption form dt dd caption summary"
_AROUND = {
    **dict.fromkeys(_BLOCKS.split(), (_LINE, _LINE)),
    **dict.fromkeys(("p", "pre", "h1", "h2", "h3", "h4", "h5", "h6"), (_PARAGRAPH, _PARAGRAPH)),
    **dict.fromkeys(("table", "tr", "ul", "ol", "dl"), (_ROW, _ROW)),
    **dict.fromkeys(("td", "th"), ("", _CELL)),
    "li": (_ROW, _ROW),
    "blockquote": (_QUOTE, _UNQUOTE),
    "br": ("\n", ""),
    "hr": (f"{_ROW}---{_ROW}", ""),
}
_CODE = frozenset({"style", "script", "-comment"})
_NEVER_SHOWN = frozenset({"head", "title", "template", "iframe", "noembed", "noframes", "datalist", "desc", "dialog"})
# What pads a pre-header. A joiner between two letters belongs to the word.
_FILLER = re.compile(
    r"[\u00ad\u034f\u2800\u3164\u200c\u200d](?:(?<![\u200c\u200d])|(?<!\S.)|(?![^\s\u200c\u200d\u034f]))"
)
_TARGET = re.compile(r"https?://|mailto:", re.IGNORECASE)
_GONE = Appearance(gone=True, hides_text=True)

_Attributes = dict[str, str | None]


class _OpenElement(NamedTuple):
    node: "LexborNode"
    tag: str
    # How the text around it looks.
    outer: Appearance


def flatten(html: str) -> tuple[str, str]:
    """The visible and the hidden text. Quotations are marked with `>`, as in plain mail."""
    page = dom.parse(html)
    writer = _Writer(sight.sheet_of(page))
    writer.walk(page.root)
    return _lines(writer.seen), _lines(writer.hidden)


class _Writer:
    def __init__(self, sheet: Sheet) -> None:
        self.seen: list[str] = []
        self.hidden: list[str] = []
        self._sheet = sheet
        self._target = ""
        self._label: list[str] = []
        self._label_end = 0
        self._bullet = ""
        self._numbers: list[int | None] = []

    def walk(self, node: "LexborNode | None") -> None:
        """With a stack of its own, since a stranger's HTML can be nested deeper than Python recurses."""
        look = Appearance()
        open_elements: list[_OpenElement] = []
        while node is not None or open_elements:
            if node is None:
                element = open_elements.pop()
                self._leave(element, look)
                look = element.outer
                node = element.node.next
                continue
            tag = node.tag or "-comment"
            if tag == "-text":
                self._text(node.text_content or "", look)
                node = node.next
            elif tag in _CODE:
                node = node.next
            else:
                tag = tag.removeprefix(dom.PREFIX)
                open_elements.append(_OpenElement(node, tag, look))
                look = self._enter(tag, node.attributes, look)
                node = node.first_child

    def _text(self, text: str, look: Appearance) -> None:
        if look.preformatted or not text.isspace():
            self._write(text, look)
        elif look.gone:
            self.hidden.append(" ")
        else:
            self.seen.append(" ")

    def _enter(self, tag: str, attributes: _Attributes, outer: Appearance) -> Appearance:
        """Returns how the element's content looks."""
        look = _GONE if tag in _NEVER_SHOWN else self._sheet.look(outer, tag, attributes)
        opening, _ = _AROUND.get(tag, ("", ""))
        if not look.gone:
            self.seen.append(opening)
        if look.hides_text and (opening or not outer.hides_text):
            self.hidden.append(_LINE)
        if tag == "a":
            self._begin_link(attributes)
        elif tag == "img":
            self._picture(attributes, look)
        elif tag in ("ol", "ul"):
            self._numbers.append(_first_number(tag, attributes))
        elif tag == "li" and not look.gone:
            self._begin_item()
        return look

    def _leave(self, element: _OpenElement, look: Appearance) -> None:
        if element.tag == "a":
            self._end_link()
        elif element.tag in ("ol", "ul"):
            self._numbers.pop()
        elif element.tag == "li":
            self._bullet = ""
        _, closing = _AROUND.get(element.tag, ("", ""))
        if not look.gone:
            self.seen.append(closing)
        if closing and look.hides_text:
            self.hidden.append(_LINE)

    def _begin_link(self, attributes: _Attributes) -> None:
        self._end_link()
        target = (attributes.get("href") or "").strip()
        if not target.isprintable() or " " in target:
            target = "%20".join(clean(target).replace("\n", "").replace("\t", "").split())
        if _TARGET.match(target):
            self._target = target

    def _picture(self, attributes: _Attributes, look: Appearance) -> None:
        """A picture's description is read only where it is the label of a link."""
        alt = one_line(attributes.get("alt") or "")
        is_speck = attributes.get("width") in ("0", "1") or attributes.get("height") in ("0", "1")
        if self._target and not (look.gone or look.invisible or is_speck):
            self._write(f" {one_line(alt, 100)} ", Appearance())
            self._label_end = len(self.seen)
        elif alt:
            self.hidden.append(f"{_LINE}{alt}{_LINE}")

    def _begin_item(self) -> None:
        if self._numbers and (number := self._numbers[-1]) is not None:
            self._bullet = f"{number}. "
            self._numbers[-1] = number + 1
        else:
            self._bullet = "- "

    def _write(self, text: str, look: Appearance) -> None:
        if not look.preformatted:
            text = text.replace("\n", " ").replace("\t", " ")
        if not text.isprintable() or "\u034f" in text or "\u2800" in text or "\u3164" in text:
            text = _FILLER.sub("", clean(text))
        if look.preformatted:
            text = text.replace(" ", _KEPT_SPACE).replace("\t", _KEPT_SPACE * 4)
        if look.hides_text:
            self.hidden.append(text)
        elif text.strip():
            self.seen.append(self._bullet + text)
            self._bullet = ""
            if self._target:
                self._label.append(text)
                self._label_end = len(self.seen)
        else:
            self.seen.append(text if look.preformatted else text and " ")

    def _end_link(self) -> None:
        target = self._target
        label = "".join(self._label).strip()
        end = self._label_end
        self._target = ""
        self._label = []
        self._label_end = 0
        if not target:
            return
        if not end:
            self.hidden.append(f" {target} ")
        elif not label:
            self.seen[end - 1] += f" {target} "
        elif _bare(label) != _bare(target):
            last = self.seen[end - 1]
            space = " " if last[-1:].isspace() else ""
            self.seen[end - 1] = f"{last.rstrip()} ({target}){space}"


def _first_number(tag: str, attributes: _Attributes) -> int | None:
    if tag == "ul":
        return None
    start = attributes.get("start") or ""
    if start.isdecimal():
        return int(start[:9])
    return 1


def _bare(address: str) -> str:
    return address.removeprefix("https://").removeprefix("http://").removeprefix("mailto:").removesuffix("/")


def _lines(pieces: list[str]) -> str:
    parts = _MARKS.split(_LINE + "".join(pieces))
    written: list[str] = []
    depth = 0
    for marks, text in zip(parts[1::2], parts[2::2], strict=True):
        depth_before = depth
        depth += marks.count(_QUOTE) - marks.count(_UNQUOTE)
        if "  " in text or not text.isprintable():
            text = " ".join(text.split())
        text = text.strip()
        if not text:
            continue
        if written:
            written.append(_separator(marks, depth_before, depth))
        else:
            written.append(_indent(depth))
        written.append(text)
    return "".join(written).replace(_KEPT_SPACE, " ")


def _separator(marks: str, depth_before: int, depth: int) -> str:
    if _CELL in marks and _ROW not in marks and depth == depth_before:
        return " |" * marks.count(_CELL) + " "
    # A `<br>` that ends a block adds no line.
    if _PARAGRAPH in marks or "\n" in marks[1:]:
        blank_line = _indent(min(depth_before, depth)).rstrip()
        return f"\n{blank_line}\n{_indent(depth)}"
    return f"\n{_indent(depth)}"


def _indent(depth: int) -> str:
    if depth == 0:
        return ""
    return ">" * min(depth, MAX_QUOTE_DEPTH) + " "
