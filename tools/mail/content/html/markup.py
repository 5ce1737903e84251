"""HTML as flat text: what a reader sees, and apart from it what is hidden."""

import re
from typing import TYPE_CHECKING

from tools.core.text.clean import clean, one_line
from tools.mail.content.html import dom
from tools.mail.content.html.styles import Look, Sheet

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
_GONE = Look(gone=True, hides_text=True)


def flatten(html: str) -> tuple[str, str]:
    """The visible and the hidden text. Quotations are marked with `>`, as in plain mail."""
    page = dom.parse(html)
    writer = _Writer(Sheet("\n".join(node.text() for node in page.tags("style"))))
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
        seen, hidden, look_of = self.seen, self.hidden, self._sheet.look
        look = Look()
        open_elements: list[tuple[LexborNode, Look, str, str]] = []
        while node is not None or open_elements:
            if node is None:
                node, outer, tag, closing = open_elements.pop()
                if tag == "a":
                    self._end_link()
                elif tag in ("ol", "ul"):
                    self._numbers.pop()
                elif tag == "li":
                    self._bullet = ""
                if not look.gone:
                    seen.append(closing)
                if closing and look.hides_text:
                    hidden.append(_LINE)
                look = outer
            elif (tag := node.tag or "-comment") == "-text":
                text = node.text_content or ""
                if not text.isspace() or look.preformatted:
                    self._write(text, look)
                else:
                    (hidden if look.gone else seen).append(" ")
            elif tag not in _CODE:
                tag, attributes = tag.removeprefix(dom.PREFIX), node.attributes
                opening, closing = _AROUND.get(tag, ("", ""))
                open_elements.append((node, look, tag, closing))
                outer, look = look, _GONE if tag in _NEVER_SHOWN else look_of(look, tag, attributes)
                if not look.gone:
                    seen.append(opening)
                if look.hides_text and (opening or not outer.hides_text):
                    hidden.append(_LINE)
                if tag in ("a", "img", "ol", "ul", "li"):
                    self._begin(tag, attributes, look)
                node = node.first_child
                continue
            node = node.next

    def _begin(self, tag: str, attributes: dict[str, str | None], look: Look) -> None:
        if tag == "a":
            self._end_link()
            target = (attributes.get("href") or "").strip()
            if not target.isprintable() or " " in target:
                target = "%20".join(clean(target).replace("\n", "").replace("\t", "").split())
            self._target = target if _TARGET.match(target) else ""
        elif tag == "img":
            # A picture's description is read only where it is the label of a link.
            alt = one_line(alt) if (alt := attributes.get("alt")) else ""
            speck = not {attributes.get("width"), attributes.get("height")}.isdisjoint(("0", "1"))
            if self._target and not (look.gone or look.invisible or speck):
                self._write(f" {one_line(alt, 100)} ", Look())
                self._label_end = len(self.seen)
            elif alt:
                self.hidden.append(f"{_LINE}{alt}{_LINE}")
        elif tag != "li":
            start = attributes.get("start") or ""
            self._numbers.append(None if tag == "ul" else int(start[:9]) if start.isdecimal() else 1)
        elif not look.gone:
            number = self._numbers[-1] if self._numbers else None
            self._bullet = "- " if number is None else f"{number}. "
            if number is not None:
                self._numbers[-1] = number + 1

    def _write(self, text: str, look: Look) -> None:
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
        target, label, end = self._target, "".join(self._label).strip(), self._label_end
        self._target, self._label, self._label_end = "", [], 0
        if not target:
            return
        if not end:
            self.hidden.append(f" {target} ")
        elif not label:
            self.seen[end - 1] += f" {target} "
        elif _bare(label) != _bare(target):
            last = self.seen[end - 1]
            self.seen[end - 1] = f"{last.rstrip()} ({target}){' ' * last[-1:].isspace()}"


def _bare(address: str) -> str:
    return address.removeprefix("https://").removeprefix("http://").removeprefix("mailto:").removesuffix("/")


def _lines(pieces: list[str]) -> str:
    parts = _MARKS.split(_LINE + "".join(pieces))
    written: list[str] = []
    depth = 0
    for marks, text in zip(parts[1::2], parts[2::2], strict=True):
        before = depth
        depth += marks.count(_QUOTE) - marks.count(_UNQUOTE)
        text = " ".join(text.split()) if "  " in text or not text.isprintable() else text.strip()
        if not text:
            continue
        if written and _CELL in marks and _ROW not in marks and depth == before:
            written.append(" |" * marks.count(_CELL) + " ")
        else:
            if written:
                # A `<br>` that ends a block adds no line.
                blank = _PARAGRAPH in marks or "\n" in marks[1:]
                written.append(f"\n{'>' * min(before, depth, MAX_QUOTE_DEPTH)}\n" if blank else "\n")
            if depth:
                written.append(">" * min(depth, MAX_QUOTE_DEPTH) + " ")
        written.append(text)
    return "".join(written).replace(_KEPT_SPACE, " ")
