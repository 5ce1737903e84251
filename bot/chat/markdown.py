"""A model's Markdown as styled spans. Whatever is not markup stays, character for character."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

from tools.core.outbox.message import Span, Style, Text, join, lines

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_inline import StateInline
    from markdown_it.tree import SyntaxTreeNode as Node

_DEEPEST = 40
_ADDRESS_REST = re.compile(r"[^\s<>`\[\]]+")
_STYLES = {"strong": Style.BOLD, "heading": Style.BOLD, "em": Style.ITALIC, "s": Style.STRIKE}


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    class Verbatim(MarkdownIt):
        """Leaves addresses as written: the outbox judges them."""

        def normalizeLink(self, url: str) -> str:
            return url

        def validateLink(self, url: str) -> bool:
            return True

    # Autolinks would eat the brackets of `Ann <a@example.com>`, and references would eat `[1]: note`.
    parser = Verbatim("commonmark", {"html": False, "maxNesting": _DEEPEST})
    parser.inline.ruler.after("text", "address", _address)
    return parser.enable("strikethrough").disable(["autolink", "reference"])


def _address(state: "StateInline", silent: bool) -> bool:
    """Takes the rest of a bare address as text: `_` and `*` in it are not emphasis."""
    if silent or not state.src.startswith("://", state.pos) or not state.pending.lower().endswith(("http", "https")):
        return False
    found = _ADDRESS_REST.match(state.src, state.pos, state.posMax)
    rest = found[0].rstrip("*_~.,;:!?)") if found else ""
    state.pending += rest
    state.pos += len(rest)
    return bool(rest)


def render(source: str) -> Text:
    from markdown_it.tree import SyntaxTreeNode

    tokens = _parser().parse(source)
    # Past its nesting limit the parser drops text.
    if any(token.level >= _DEEPEST - 2 for block in tokens for token in (block, *(block.children or ()))):
        return join(source)
    return _blocks(SyntaxTreeNode(tokens).children, "", "\n\n")


def _blocks(nodes: Sequence["Node"], indent: str, between: str) -> Text:
    return lines(*(_block(node, indent) for node in nodes), between=between)


def _block(node: "Node", indent: str) -> Text:
    match node.type:
        case "bullet_list" | "ordered_list":
            return lines(*(_item(item, indent) for item in node.children))
        case "fence" | "code_block":
            return join(Span(node.content.removesuffix("\n") or node.info, (Style.BLOCK,)))
        case "blockquote":
            return _styled(_blocks(node.children, indent, "\n\n"), Style.QUOTE)
        case "hr":
            return join("———")
    return _inline(node)


def _item(item: "Node", indent: str) -> Text:
    bullet = f"{item.info}{item.markup} " if item.info else "• "
    return join(indent, bullet, _blocks(item.children, indent + "    ", "\n"))


def _inline(node: "Node") -> Text:
    match node.type:
        case "text":
            return join(node.content)
        case "softbreak" | "hardbreak":
            return join("\n")
        case "code_inline":
            return join(Span(node.content, (Style.CODE,)))
    inner = join(*_children(node))
    if node.type in ("link", "image"):
        url = str(node.attrs.get("href") or node.attrs.get("src") or "")
        title = f" ({node.attrs['title']})" if node.attrs.get("title") else ""
        return join(*(replace(span, url=url or None) for span in inner or join(url)), title)
    if node.type not in _STYLES:
        return inner
    return _styled(inner, _STYLES[node.type])


def _children(node: "Node") -> Iterator[Text]:
    before: Text = ()
    for child in node.children:
        text = _inline(child)
        if child.type in ("em", "strong") and _is_arithmetic(before, text):
            yield join(child.markup, _unstyled(text, _STYLES[child.type]), child.markup)
        else:
            yield text
        before = text


def _is_arithmetic(before: Text, emphasized: Text) -> bool:
    """Emphasis that starts right after a digit or Latin letter, as in 2*3*4."""
    if not (before and emphasized):
        return False
    edge = before[-1].text[-1]
    return edge.isascii() and edge.isalnum() and emphasized[0].text[0].isascii()


def _unstyled(text: Text, style: Style) -> Text:
    return tuple(replace(span, styles=tuple(each for each in span.styles if each != style)) for span in text)


def _styled(text: Text, style: Style) -> Text:
    return tuple(span if style in span.styles else replace(span, styles=(*span.styles, style)) for span in text)
