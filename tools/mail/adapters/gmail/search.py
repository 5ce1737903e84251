"""Searching Gmail, in whose query language anyone's text must stay text."""

import re
import string

from tools.mail.adapters.gmail.calls import PAGE_SIZE, Calls, epoch, together
from tools.mail.provider import Folder, Query

# A folder's label, and the labels that put a message into another folder all the same.
_LABELS: dict[Folder | None, tuple[str | None, tuple[str, ...]]] = {
    None: (None, ("DRAFT", "CHAT")),
    Folder.ARCHIVE: (None, ("DRAFT", "CHAT")),
    Folder.INBOX: ("INBOX", ()),
    Folder.SENT: ("SENT", ("INBOX",)),
    Folder.DRAFTS: ("DRAFT", ()),
    Folder.TRASH: ("TRASH", ("SPAM",)),
    Folder.SPAM: ("SPAM", ()),
}
# Nothing escapes a quote in `q`. Gmail matches no punctuation, so a space in its place finds the same.
_SYNTAX = re.compile(r'[\x00-\x1f\x7f\ud800-\udfff"“”„‟«»＂″\\(){}]')
_PLAIN = re.compile(r"(?!(?:or|and|around)$)\w+(?:[.@]\w+)*", re.IGNORECASE)


async def search(calls: Calls, query: Query, limit: int) -> list[str]:
    q = _written(query)
    if q is None or limit < 1:
        return []
    label, others = _LABELS[query.folder]
    anywhere = query.folder in (Folder.SPAM, Folder.TRASH)
    most = max(limit, PAGE_SIZE) if others else limit
    found = await calls.refs(q, label, most=most, anywhere=anywhere)
    if not found:
        return []
    elsewhere = await together(calls.refs(q, each, most=most, anywhere=anywhere) for each in others)
    unwanted = {ref for refs in elsewhere for ref in refs}
    return [ref for ref in found if ref not in unwanted][:limit]


def _written(query: Query) -> str | None:
    """None if something was asked for that Gmail cannot match. Leaving it out would find everything."""
    terms = [term for word in query.words if (term := _literal(word))]
    if query.words and not terms:
        return None
    for operator, person in (("from", query.sender), ("to", query.recipient)):
        if person:
            if not (term := _literal(person)):
                return None
            terms.append(f"{operator}:{term}")
    # Whether Gmail counts the very second is not documented.
    if query.after:
        terms.append(f"after:{max(epoch(query.after) - 1, 1)}")
    if query.before:
        terms.append(f"before:{epoch(query.before) + 1}")
    if query.has_attachment:
        terms.append("has:attachment")
    if query.folder == Folder.ARCHIVE:
        terms += ("-in:inbox", "-in:sent")
    return " ".join(terms)


def _literal(text: str) -> str:
    text = " ".join(_SYNTAX.sub(" ", text).split())
    if not text.strip(string.punctuation + " "):
        return ""
    return text if _PLAIN.fullmatch(text) else f'"{text}"'
