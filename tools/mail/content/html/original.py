"""A mail as one HTML file that runs nothing and fetches nothing."""

import base64
import re
from collections.abc import Mapping
from html import escape
from urllib.parse import unquote

from tools.core.text.clean import clean
from tools.core.text.documents import CUT
from tools.core.text.i18n import ptr, tr
from tools.mail.content import head
from tools.mail.content.flat import for_the_owner
from tools.mail.content.html import dom, remote_pictures
from tools.mail.content.layout import arrange, name_of
from tools.mail.content.parts import Parser, Part, reading

# Of all pictures together, counting each use.
MAX_IMAGE_BYTES = 10_000_000

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"
# `contain` clips whatever the mail draws to its own box, below the heading.
_STYLE = (
    "body{margin:0;font-family:sans-serif;background:#fff;color:#000}"
    "header{position:relative;z-index:1;padding:12px;background:#eee;overflow-wrap:anywhere}"
    "main{position:relative;z-index:0;contain:paint;overflow:auto;padding:12px}"
    "pre{white-space:pre-wrap;overflow-wrap:anywhere}img{max-width:100%}"
)
_TAGS = (
    "a abbr address article aside b bdi big blockquote br caption center cite code col colgroup dd del div dl dt em "
    "figcaption figure font h1 h2 h3 h4 h5 h6 hr i img ins kbd li mark ol p pre q s section small span strike strong "
    "sub sup table tbody td tfoot th thead tr tt u ul wbr"
)
_DROPPED_WHOLE = "script style title template iframe noembed noframes svg math"
_ATTRIBUTES = {
    "*": "align bgcolor dir height hidden lang style valign width",
    "a": "href",
    "font": "color face size",
    "img": "alt src",
    "ol": "start",
    "table": "border cellpadding cellspacing",
    "td": "colspan rowspan",
    "th": "colspan rowspan",
}
_PROPERTIES = (
    "background background-color border border-bottom border-collapse border-color border-left border-radius "
    "border-right border-spacing border-style border-top border-width color direction display float font font-family "
    "font-size font-style font-weight height letter-spacing line-height list-style-type margin margin-bottom "
    "margin-left margin-right margin-top max-height max-width min-width opacity overflow padding padding-bottom "
    "padding-left padding-right padding-top text-align text-decoration text-transform vertical-align visibility "
    "white-space width word-break"
)
# Any function but a colour could name an address, and an escape could spell one.
_UNSAFE_STYLE = re.compile(r"\\|\((?<!rgb\()(?<!rgba\()(?<!hsl\()(?<!hsla\()", re.IGNORECASE)
_RASTER = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpeg", b"GIF8": "gif", b"RIFF": "webp", b"BM": "bmp"}
_EMBEDDED = re.compile(r"data:image/(?:png|jpeg|gif|webp|bmp);base64,[a-z0-9+/=\s]*", re.IGNORECASE)


def original(raw: bytes) -> bytes:
    page, _ = with_pictures(raw, {})
    return page


def with_pictures(raw: bytes, fetched: Mapping[str, bytes]) -> tuple[bytes, int]:
    """The page, and how many of the remote pictures, given by their addresses, are in it."""
    with reading():
        root = Parser().tree(raw)
        layout = arrange(root)
        fields = head.heading(root.headers, map(name_of, layout.attachments()))
        heading = "".join(f"<div><b>{_label(name)}:</b> {escape(value)}</div>" for name, value in fields.items())
        body = _Body(layout.files, fetched)
        page = (
            '<!doctype html><html><head><meta charset="utf-8">'
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
            '<meta http-equiv="x-dns-prefetch-control" content="off"><meta name="referrer" content="no-referrer">'
            '<meta name="viewport" content="width=device-width, initial-scale=1">'
            f"<title>{escape(fields.get('Subject') or tr('(no subject)'))}</title><style>{_STYLE}</style></head>"
            f"<body><header>{heading}</header><main>{''.join(map(body.render, layout.shown))}</main></body></html>"
        )
        return page.encode(), len(body.embedded)


def _label(field: str) -> str:
    return {
        "From": ptr("mail header", "From"),
        "To": ptr("mail header", "To"),
        "Cc": ptr("mail header", "Cc"),
        "Subject": ptr("mail header", "Subject"),
        "Date": ptr("mail header", "Date"),
        "Attached": ptr("mail header", "Attached"),
    }[field]


class _Body:
    def __init__(self, files: list[Part], fetched: Mapping[str, bytes]) -> None:
        self._fetched = fetched
        self._kinds = {url: remote_pictures.raster_kind(content) for url, content in fetched.items()}
        self.embedded: set[str] = set()
        self._pictures = {part.content_id: part for part in files if part.content_id}
        self._room = MAX_IMAGE_BYTES
        self._allowance = dom.Allowance()

    def render(self, part: Part) -> str:
        if part.media_type == "text/html":
            html, cut = self._allowance.html(part.text)
            safe = self._sanitized(html)
        else:
            text, cut = self._allowance.text(part.text)
            safe = f"<pre>{escape(clean(text))}</pre>"
        return f"{safe}<p>{for_the_owner(CUT)}</p>" if cut else safe

    def _sanitized(self, html: str) -> str:
        import nh3

        # Parsed by `dom` first, so that nh3 gets every element closed and stays within the same bounds.
        body = dom.parse(clean(html)).body
        for picture in body.css("img[src]") if body and self._fetched else ():
            # nh3 would drop an address that starts with `//`.
            if url := remote_pictures.address((picture.attributes["src"] or "").strip()):
                picture.attrs["src"] = url
        closed = (body.html or "") if body else ""
        # As a `div`, the body keeps its colours.
        closed = f"<div{closed.removeprefix('<body').removesuffix('</body>')}</div>" if closed else ""
        return nh3.clean(
            closed.replace(f"<{dom.PREFIX}", "<").replace(f"</{dom.PREFIX}", "</"),
            tags=set(_TAGS.split()),
            clean_content_tags=set(_DROPPED_WHOLE.split()),
            attributes={tag: set(names.split()) for tag, names in _ATTRIBUTES.items()},
            attribute_filter=self._attribute,
            filter_style_properties=set(_PROPERTIES.split()),
            url_schemes={"http", "https", "mailto", "tel", "cid", "data"},
            url_relative="deny",
        )

    def _attribute(self, tag: str, name: str, value: str) -> str | None:
        if name == "href":
            if not value.strip().lower().startswith(("http://", "https://", "mailto:", "tel:")):
                return None
            return value
        if name == "src":
            return self._picture(value.strip())
        if name == "style":
            return ";".join(each for each in value.split(";") if not _UNSAFE_STYLE.search(each))
        return value

    def _picture(self, source: str) -> str | None:
        if _EMBEDDED.fullmatch(source):
            return source
        if source in self._fetched:
            embedded = self._embed(self._fetched[source], self._kinds[source])
            if embedded:
                self.embedded.add(source)
            return embedded
        part = self._pictures.get(unquote(source[4:])) if source.lower().startswith("cid:") else None
        if part is None:
            return None
        kind = next((kind for magic, kind in _RASTER.items() if part.content.startswith(magic)), None)
        return self._embed(part.content, kind)

    def _embed(self, content: bytes, kind: str | None) -> str | None:
        if kind is None or len(content) > self._room:
            return None
        self._room -= len(content)
        return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
