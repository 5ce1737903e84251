"""The pictures that a mail names on the web: which are worth fetching, and which only report that it was opened."""

import re
from dataclasses import dataclass
from io import BytesIO

from tools.core.text.clean import clean
from tools.mail.content.html import dom, sight
from tools.mail.content.layout import arrange
from tools.mail.content.parts import Parser, reading

MOST_PIXELS = 40_000_000

_UNSHOWN = frozenset({"head", "title", "template", "iframe", "noembed", "noframes", "noscript", "svg", "math"})
_REMOTE = re.compile(r"(?:https?:)?//", re.IGNORECASE)
_BACKGROUND = re.compile(r"""url\(\s*['"]?(?:https?:)?//""", re.IGNORECASE)
# Services that serve nothing else in a mail. Those that also serve real pictures are known by their paths.
_TRACKING_HOST = re.compile(
    r"(?:^|\.)(?:(?:google-analytics|yesware|mailfoogae\.appspot|bananatag|getnotify|emltrk|mixpanel|contactmonkey"
    r"|hubspotlinks|sidekickopen\d*|scorecardresearch|didtheyreadit|readnotify|r\.superhuman)\.com"
    r"|(?:doubleclick|returnpath|demdex)\.net|mailtrack\.io|awstrack\.me|pstmrk\.it)$"
    r"|^(?:pixel|beacon)\.[^.]+\.|^open\.convertkit-mail\d*\.com$"
)
_TRACKING_PATH = re.compile(
    r"/(?:wf|track|tracking|trk|tr|e|t|email|emails|mail)/(?:open(?:ed|s)?|op|o)(?:/|$)|^/(?:e2t/t?o|e3t/cto|trk|tr)(?:/|$)"
    r"|/(?:open|opened|track|tracking|pixel|beacon|1x1|spacer)(?:\.(?:gif|png|php|aspx?))?/?$|/(?:o|t|p)\.gif$"
    r"|^/o/[^/.]+$|^/(?:oo|ss/o|mk/op|emimp)/|^/q/[^/]+~/|^/(?:on\.jsp|e/eo)$"
)
_PARTS = re.compile(r"https?://([^/?#:]*)[^/?#]*([^?#]*)")


@dataclass(frozen=True, repr=False)
class RemotePictures:
    # Each once, in the mail's order.
    addresses: tuple[str, ...]
    # How many are tiny, hidden or known to track.
    trackers: int
    # Original shows no background, so these are not fetched either.
    backgrounds: int


def find(raw: bytes) -> RemotePictures:
    wanted: dict[str, None] = {}
    unwanted = set()
    # A layout for phones repeats pictures out of sight, but no pixel is given a real width.
    sized = set()
    backgrounds = 0
    allowance = dom.Allowance()
    with reading():
        for part in arrange(Parser().tree(raw)).shown:
            if part.media_type != "text/html":
                allowance.text(part.text)
                continue
            page = dom.parse(clean(allowance.html(part.text)[0]))
            sheet = sight.sheet_of(page)
            for seen in sight.walk(page, sheet, _UNSHOWN):
                backgrounds += _has_background(seen)
                if seen.tag != "img" or not (url := address(sight.attribute(seen.node, "src"))):
                    continue
                if seen.is_shown and not sheet.is_tiny("img", seen.node.attributes) and not is_tracker(url):
                    wanted[url] = None
                    if sight.attribute(seen.node, "width"):
                        sized.add(url)
                else:
                    unwanted.add(url)
    unwanted -= sized
    return RemotePictures(tuple(each for each in wanted if each not in unwanted), len(unwanted), backgrounds)


def address(source: str) -> str | None:
    """Where to fetch a picture with this `src`, if it is on the web."""
    if not _REMOTE.match(source):
        return None
    source = re.sub(r"[\t\r\n]", "", source)
    return f"https:{source}" if source.startswith("//") else source


def is_tracker(url: str) -> bool:
    parts = _PARTS.match(url.lower())
    return parts is not None and bool(_TRACKING_HOST.search(parts[1].rstrip(".")) or _TRACKING_PATH.search(parts[2]))


def raster_kind(content: bytes) -> str | None:
    """Like "png", by the bytes alone. None for anything else, and for what is too large for a phone to draw."""
    from PIL import Image

    try:
        with Image.open(BytesIO(content), formats=("PNG", "JPEG", "GIF", "WEBP", "BMP")) as picture:
            if picture.width * picture.height > MOST_PIXELS:
                return None
            # A camera's JPEG with a second picture in it is called MPO.
            return (picture.format or "").lower().replace("mpo", "jpeg")
    except MemoryError:
        raise
    except Exception:
        # The decoders raise many kinds.
        return None


def _has_background(seen: sight.Sighting) -> bool:
    if seen.tag.startswith("-") or not seen.is_shown:
        return False
    named = address(sight.attribute(seen.node, "background"))
    return bool(named or _BACKGROUND.search(sight.attribute(seen.node, "style")))
