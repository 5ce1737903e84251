"""Walking a parsed page with how each node looks."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from tools.mail.content.html import dom
from tools.mail.content.html.styles import Appearance, Sheet

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser, LexborNode


class Sighting(NamedTuple):
    node: "LexborNode"
    tag: str
    look: Appearance

    @property
    def is_shown(self) -> bool:
        return not (self.look.gone or self.look.invisible)


def sheet_of(page: "LexborHTMLParser") -> Sheet:
    return Sheet("\n".join(node.text() for node in page.tags("style")))


def walk(page: "LexborHTMLParser", sheet: Sheet, unshown: frozenset[str]) -> Iterator[Sighting]:
    """Each node, in order. The elements named in `unshown` count as hidden, with all that is in them."""
    waiting = [(page.root, Appearance())]
    while waiting:
        node, outer = waiting.pop()
        if node is None:
            continue
        tag = (node.tag or "-comment").removeprefix(dom.PREFIX)
        if tag.startswith("-"):
            look = outer
        elif tag in unshown:
            look = Appearance(gone=True, hides_text=True)
        else:
            look = sheet.look(outer, tag, node.attributes)
        yield Sighting(node, tag, look)
        waiting += [(node.next, outer), (node.first_child, look)]


def attribute(node: "LexborNode", name: str) -> str:
    return (node.attributes.get(name) or "").strip()
