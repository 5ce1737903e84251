"""Which parts of a mail are its text, which are another form of that text, and which are attachments."""

import mimetypes
import re
from dataclasses import dataclass, field
from urllib.parse import unquote

from tools.core.text.clean import one_line
from tools.mail.content import envelopes
from tools.mail.content.parts import Part

# An inline image of this size is a photo or a screenshot, not a logo.
PHOTO_BYTES = 50_000
MAX_NAME = 150
MAX_ENVELOPES = 3

_TEXT = ("text/plain", "text/html", "message/delivery-status")
_SIGNATURES = ("application/pkcs7-signature", "application/x-pkcs7-signature", "application/pgp-signature")
_GMAIL_REACTION = "text/vnd.google.email-reaction+json"
_CID = re.compile(r":(?<=[cC][iI][dD]:)([^\s\"'<>)]{1,500})")
_NAMES = {
    "message/rfc822": "message.eml",
    "message/global": "message.eml",
    "text/calendar": "invitation.ics",
    "text/rfc822-headers": "headers.txt",
}


@dataclass
class Layout:
    # What a mail app shows, in order.
    shown: list[Part] = field(default_factory=list)
    # The same for an app that prefers plain text.
    plain: list[Part] = field(default_factory=list)
    # Every text that is not shown.
    alternatives: list[Part] = field(default_factory=list)
    files: list[Part] = field(default_factory=list)
    # The text inside winmail.dat, until it is known whether the mail has any other.
    spare: list[Part] = field(default_factory=list)
    # The mail is an emoji's reaction to another.
    is_reaction: bool = False

    def attachments(self) -> list[Part]:
        """The files, less the pictures that decorate the text and the second copy of an invitation."""
        embedded = self._embedded_ids()
        named_invitations = {part.content for part in self.files if part.filename.lower().endswith(".ics")}
        found = []
        for part in self.files:
            is_embedded_picture = part.media_type.startswith("image/") and part.content_id in embedded
            if is_embedded_picture and len(part.content) < PHOTO_BYTES:
                continue
            if part.media_type == "text/calendar" and not part.filename and part.content in named_invitations:
                continue
            found.append(part)
        return found

    def _embedded_ids(self) -> set[str]:
        if not any(part.content_id for part in self.files):
            return set()
        pages = (part.text for part in self.shown if part.media_type == "text/html")
        return {unquote(cid) for page in pages for cid in set(_CID.findall(page))}


def arrange(root: Part) -> Layout:
    layout = _arrange(root, 0)
    if layout.spare and not any(part.content.strip() for part in layout.shown):
        layout.shown = layout.plain = layout.spare
    else:
        layout.alternatives += layout.spare
    return layout


def _arrange(part: Part, envelopes_opened: int) -> Layout:
    if not part.children:
        return _leaf(part, envelopes_opened)
    parts = part.children
    if part.media_type == "multipart/signed":
        parts = [child for child in parts if child.media_type not in _SIGNATURES]
    children = [_arrange(child, envelopes_opened) for child in parts]
    chosen = _chosen(part, children)
    whole = Layout(plain=_plain_form(part, children, chosen), is_reaction=any(child.is_reaction for child in children))
    for child in children:
        if chosen is None or child is chosen:
            whole.shown += child.shown
        else:
            whole.alternatives += child.shown
        whole.alternatives += child.alternatives
        whole.spare += child.spare
        for file in child.files:
            if chosen is not None and file.media_type in ("text/x-amp-html", "text/watch-html"):
                whole.alternatives.append(file)
            else:
                whole.files.append(file)
    return whole


def _leaf(part: Part, envelopes_opened: int) -> Layout:
    if envelopes_opened < MAX_ENVELOPES and (signed := envelopes.signed_content(part)) is not None:
        return _arrange(signed, envelopes_opened + 1)
    if winmail := envelopes.winmail(part):
        return Layout(files=winmail.files, spare=winmail.texts)
    if part.media_type == _GMAIL_REACTION:
        return Layout(alternatives=[part], is_reaction=True)
    if part.media_type not in _TEXT or part.get_content_disposition() == "attachment" or part.filename:
        return Layout(files=[part])
    # RFC 9078's form of a reaction is plain text.
    return Layout(shown=[part], plain=[part], is_reaction=part.get_content_disposition() == "reaction")


def _chosen(part: Part, children: list[Layout]) -> Layout | None:
    """The one child that a mail app shows. None where it shows them all."""
    if part.media_type == "multipart/alternative":
        return max(reversed(children), key=_richness)
    if part.media_type == "multipart/related":
        return next((child for child in children if child.shown), None)
    return None


def _plain_form(part: Part, children: list[Layout], chosen: Layout | None) -> list[Part]:
    if part.media_type == "multipart/alternative":
        for child in children:
            if _is_plain(child.plain):
                return child.plain
    if chosen:
        return chosen.plain
    return [each for child in children for each in child.plain]


def _is_plain(parts: list[Part]) -> bool:
    return {part.media_type for part in parts} == {"text/plain"}


def _richness(layout: Layout) -> tuple[bool, bool]:
    return any(part.media_type == "text/html" for part in layout.shown), bool(layout.shown)


def name_of(part: Part) -> str:
    name = one_line(re.split(r"[/\\]", part.filename)[-1], 2000).strip(". ")
    usual = _NAMES.get(part.media_type)
    if not name:
        return usual or f"attachment{mimetypes.guess_extension(part.media_type) or ''}"
    if usual and not name.lower().endswith(usual[-4:]):
        name += usual[-4:]
    # The end stays, since the suffix says what the file is.
    if len(name) <= MAX_NAME:
        return name
    return f"{name[: MAX_NAME - 21]}…{name[-20:]}"
