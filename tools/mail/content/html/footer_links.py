"""The links in a mail's text that say that they unsubscribe."""

import re

from tools.core.text.clean import one_line
from tools.mail.content.html import dom, leaving_words, sight
from tools.mail.content.layout import arrange
from tools.mail.content.parts import Parser, reading

MOST_LINKS = 10

# What is quoted is another mail's footer.
_UNSHOWN = frozenset({"head", "style", "script", "template", "blockquote"})
_URL = re.compile(r"""https?://[^\s<>"]+""", re.IGNORECASE)
_HERE = re.compile(
    r"(?:(?:click|tap|follow|klicken sie|klik|cliquez(?: sur)?|suivez|ha(?:z|ga) clic|clicca|clique) )?"
    r"(?:here|this link|hier(?: klicken)?|diesen link|ici|ce lien|aqu[ií]|qui|здесь|こちら)\W*|https?://\S+",
    re.IGNORECASE,
)
# `\r` stands for <br>, which ends a sentence if a capital follows.
_SENTENCE_END = re.compile(r"[.!?|·•](?:\s|$)|。|\n\s*\n|\r\s*(?=[A-Z])")
_NEAR = 120


def find(raw: bytes) -> list[str]:
    """Each once, the lowest first."""
    found = []
    allowance = dom.Allowance()
    with reading():
        for part in arrange(Parser().tree(raw)).shown:
            if part.media_type == "text/html":
                found += _in_html(allowance.html(part.text)[0])
            else:
                found += _in_text(allowance.text(part.text)[0])
    return list(dict.fromkeys(reversed(found)))[:MOST_LINKS]


def _in_html(html: str) -> list[str]:
    page = dom.parse(html)
    found = []
    before = ""
    # Of the last link's label, which says nothing of the next link.
    label_left = 0
    for seen in sight.walk(page, sight.sheet_of(page), _UNSHOWN):
        if seen.tag == "-text" and label_left > 0:
            label_left -= len(seen.node.text_content or "")
        elif seen.tag == "-text" and seen.is_shown:
            before = (before + re.sub(r"\s+", " ", seen.node.text_content or ""))[-_NEAR:]
        elif seen.tag == "br":
            before += "\r"
        elif seen.tag in ("p", "div", "td", "li"):
            before = ""
        elif seen.tag == "a" and seen.is_shown and label_left <= 0:
            text = seen.node.text()
            following = seen.node.next
            after = following.text() if following and following.tag in ("-text", "span") else ""
            picture = seen.node.css_first("img[alt]")
            label = one_line(text) or (sight.attribute(picture, "alt") if picture else "")
            target = sight.attribute(seen.node, "href")
            if _URL.match(target) and _is_labelled(label, before, after):
                found.append(target)
            before = ""
            label_left = len(text)
    return found


def _is_labelled(label: str, before: str, after: str) -> bool:
    """A link that says only "here" is labelled by its sentence."""
    if not _HERE.fullmatch(label):
        # It may begin with a question, such as "Don't want these?"
        return leaving_words.leaves(label.rpartition("? ")[2])
    lead = _SENTENCE_END.split(before)[-1]
    # Words that lead up to a further link are that link's.
    rest = re.split(r"[,;]| or | and ", _SENTENCE_END.split(after[:_NEAR])[0])[0]
    return leaving_words.leads_to_leaving(one_line(f"{lead} {rest}"))


def _in_text(text: str) -> list[str]:
    text = "\n".join(line for line in text.splitlines() if not line.startswith(">"))
    found = []
    start = 0
    for url in _URL.finditer(text):
        before = text[max(start, url.start() - _NEAR) : url.start()].rstrip()
        if leaving_words.leads_to_leaving(one_line(_SENTENCE_END.split(before)[-1])):
            found.append(url[0].rstrip(".,;)]"))
        start = url.end()
    return found
