"""Which links may be clicked: our help pages, and those that the owner or outside text supplied, letter for letter.

A model that obeys hostile text could put private data into an address of its own making. Chat apps make any
address clickable unless it is shown as code, so the outbox passes every message through `guard`.
"""

import re
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from itertools import groupby
from urllib.parse import urlsplit

from tools.core.outbox.help_pages import HelpPage
from tools.core.outbox.message import QUOTES, Span, Style, Text, code, join, plain, unmarked
from tools.core.storage.db import Reader, Tx

_TAIL = r"""[^\s<>"]"""
# Chat apps take nearly anything outside ASCII for a letter of a host, emoji too, but no punctuation.
_LETTER = r"[\w\-\xc0-\u1fff\u200c\u200d\u2070-\u2fff\u3040-\ufe0f\U00010000-\U000e0fff]"
_HOST = rf"(?:{_LETTER}{{1,63}}\.){{1,20}}(?:[^\W\d_]{{2}}[\w-]*)|(?:\d{{1,3}}\.){{3}}\d{{1,3}}"
_ADDRESS = re.compile(
    rf"(?<![a-z])(?:[a-z]{{2,12}}://|tg:){_TAIL}+|(?P<bare>{_HOST})(?::\d+)?(?:[/?#]{_TAIL}*)?", re.IGNORECASE
)
_MAILBOX_BEHIND = re.compile(r"\w@")
_MAILBOX_AHEAD = re.compile(r"[\w.+-]{0,64}@[\w-]+\.\w")


def find(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of everything that a chat app might turn into a link, mail addresses aside."""
    for match in _ADDRESS.finditer(text):
        found = match[0].rstrip(".,;:!?'*")
        surplus = found.count(")") - found.count("(")
        if surplus > 0:
            found = re.sub(rf"(?:[.,;:!?]?\)){{1,{min(surplus, 5)}}}$", "", found)
        start = match.start()
        end = match.start() + len(found)
        if found != match["bare"] or not (
            _MAILBOX_BEHIND.search(text, max(start - 2, 0), start) or _MAILBOX_AHEAD.match(text, end)
        ):
            yield start, end


def without_links(text: str) -> str:
    return _rewrite(text, lambda address: "…")


def defused(text: str) -> str:
    """The same length and nearly the same look, but nothing in it can become a link."""
    return _rewrite(text, lambda address: address.replace(".", "․").replace(":", "∶"))


def _rewrite(text: str, change: Callable[[str], str]) -> str:
    kept = []
    position = 0
    for start, end in find(text):
        kept += [text[position:start], change(text[start:end])]
        position = end
    return "".join(kept) + text[position:]


def host(url: str) -> str | None:
    """The host that a web address really leads to, in ASCII, or None if it should never be clickable."""
    try:
        parts = urlsplit(url if "://" in url else f"https://{url}")
        if parts.scheme in ("http", "https") and parts.hostname and parts.username is None:
            return parts.hostname.encode("idna").decode()
    except ValueError:
        pass
    return None


async def learn(tx: Tx, texts: Iterable[str]) -> None:
    """Remember the addresses in these texts as ones that may be clicked."""
    addresses = [text[start:end] for text in texts for start, end in find(text)]
    rows = [(address, tx.now) for address in addresses if host(address)]
    if rows:
        await tx.run_many("INSERT OR REPLACE INTO links VALUES (?, ?)", rows)


async def prune(tx: Tx, before: datetime) -> None:
    await tx.run("DELETE FROM links WHERE at <= ?", before)


async def guard(db: Reader, text: Text) -> Text:
    """Show each unknown address as code, and give each known labelled link its host."""
    whole = plain(text)
    asked = [whole[start:end] for start, end in find(whole)] + [span.url for span in text if span.url]
    if not asked:
        return text
    rows = await db.all("SELECT url FROM links WHERE url IN (SELECT value FROM json_each(?))", asked)
    known = {*HelpPage, *(row["url"] for row in rows)}
    return _unlink(_settle_claims(text, known), known)


def _settle_claims(text: Text, known: Container[str]) -> Text:
    settled: list[Span] = []
    for url, group in groupby(text, lambda span: None if Style.LINK in span.styles else span.url):
        label = tuple(replace(span, url=None) if url else span for span in group)
        if url is None or url == plain(label):
            settled += label
        elif url in known and "://" in url:
            settled += [replace(span, styles=(*span.styles, Style.LINK), url=url) for span in label]
            settled.append(Span(f" ({host(url)})", (Style.LINK,), url))
        else:
            settled += join(label, " (", code(unmarked(url)), ")")
    return tuple(settled)


def _unlink(text: Text, known: Container[str]) -> Text:
    # On the joined text, since an address may be written across spans: `evil.**example**/x`.
    whole = plain(text)
    unknown = bytearray(len(whole))
    for start, end in find(whole):
        if whole[start:end] not in known:
            unknown[start:end] = b"\1" * (end - start)
    spans: list[Span] = []
    position = 0
    for span in text:
        end = position + len(span.text)
        if {Style.LINK, Style.CODE, Style.BLOCK} & set(span.styles):
            unknown[position:end] = bytes(len(span.text))
        for is_unknown, run in groupby(unknown[position:end]):
            piece = whole[position : position + len(list(run))]
            position += len(piece)
            if not is_unknown:
                spans.append(replace(span, text=piece))
            else:
                quotes = [style for style in span.styles if style in QUOTES]
                spans.append(Span(piece, (Style.CODE, *quotes)))
    return tuple(spans)
