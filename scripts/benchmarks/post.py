"""Made-up mail for the benchmarks. The same number always gives the same message."""

import base64
import quopri
import random
import textwrap
from itertools import accumulate, product

OWNER = "owner@example.com"

_COMMON = (
    "the to and of a you in for is your on we that this with it be at are from have please our will as if can or by "
    "meeting order account update team time week thanks project invoice booking report review confirm schedule "
    "payment delivery ticket security code password link verify café München 東京"
)
_SYLLABLES = [consonant + vowel for consonant in "bdfklmnrs" for vowel in "aeio"]
_MADE_UP = ["".join(each) for each in product(_SYLLABLES, repeat=3)]
# By rank. A word's frequency is inverse to its rank, as in real text.
WORDS = [*_COMMON.split(), *random.Random(0).sample(_MADE_UP, len(_MADE_UP))]
_WEIGHTS = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
_CELL = "padding:12px 24px;font-family:Helvetica,Arial,sans-serif;font-size:15px;line-height:22px;color:#333333"


def address(number: int) -> str:
    return f"{WORDS[1000 + number]}@example{number % 50}.org"


def message(number: int, *, text_only: bool = False) -> bytes:
    """Of 50: 20 newsletters, 24 letters in threads, 5 letters with a file, and one login code."""
    chance, kind = random.Random(number), number % 50
    sender, subject, headers = address(chance.randrange(500)), _words(chance, 6), []
    if kind < 20:
        text, html = _newsletter(chance)
        headers.append(f"List-Unsubscribe: <{_link(chance)}>")
    elif kind < 49:
        text, html = _letter(chance, sender)
        if kind % 3:
            subject = f"Re: {subject}"
            headers.append(f"In-Reply-To: <{number - 1}@example.org>")
    else:
        text = html = f"Your verification code is {chance.randrange(10**5, 10**6)}. It expires in 10 minutes."
    body = _text("plain", text)
    if not text_only:
        body = _multipart("alternative", body, _text("html", html))
        if 44 <= kind < 49:
            file = "Content-Type: application/pdf; name=invoice.pdf\nContent-Transfer-Encoding: base64\n\n"
            body = _multipart("mixed", body, file + base64.encodebytes(chance.randbytes(100_000)).decode())
        signature = base64.encodebytes(chance.randbytes(512)).decode().strip().replace("\n", "\n ")
        headers += [f"Received: from relay{hop}.example.org\n by mx.example.com with ESMTPS" for hop in range(4)]
        headers.append(f"DKIM-Signature: v=1; a=rsa-sha256; b={signature}")
    domain = sender.partition("@")[2]
    headers += [
        f"Authentication-Results: mx.google.com; dkim=pass header.d={domain}; dmarc=pass header.from={domain}",
        f"From: {sender.partition('@')[0].title()} <{sender}>",
        f"To: {OWNER}",
        f"Subject: {subject}",
        f"Message-ID: <{number}@example.org>",
    ]
    return "\n".join([*headers, body]).replace("\n", "\r\n").encode()


def _words(chance: random.Random, count: int) -> str:
    return " ".join(chance.choices(WORDS, cum_weights=_WEIGHTS, k=count)).capitalize()


def _link(chance: random.Random) -> str:
    return f"https://click.example.net/c/{chance.randbytes(60).hex()}?utm_source=mail"


def _letter(chance: random.Random, sender: str) -> tuple[str, str]:
    new = [_words(chance, 30) + chance.choice("....?") for _ in range(3)]
    old, wrote = f"{_words(chance, 100)}.", f"On 4 Jan 2027 at 09:12, {sender} wrote:"
    quoted = textwrap.fill(old, initial_indent="> ", subsequent_indent="> ")
    html = "".join(f'<div dir="ltr">{each}</div><br>' for each in new) + f"{wrote}<blockquote>{old}</blockquote>"
    return "\n\n".join([*new, wrote, quoted]), html


def _newsletter(chance: random.Random) -> tuple[str, str]:
    stories = [(_words(chance, 4), _words(chance, 16), _link(chance)) for _ in range(20)]
    stories.append(("Unsubscribe", "Sign in to your account to choose what we send you", _link(chance)))
    rows = "".join(
        f'<tr><td style="{_CELL}"><table width="100%" cellpadding="0" cellspacing="0" role="presentation"><tr>'
        f'<td style="{_CELL}"><a href="{link}"><img src="{_link(chance)}" width="120" alt=""></a></td>'
        f'<td class="story" style="{_CELL}"><h2 style="margin:0"><a href="{link}">{title}</a></h2>'
        f'<p style="{_CELL}"><span>{story}.</span></p></td></tr></table></td></tr>\n'
        for title, story, link in stories
    )
    style = "".join(f".column{number} {{{_CELL}}}\n" for number in range(20)) + ".preview {display:none}"
    body = f'<div class="preview">{stories[0][1]}</div><table>{rows}</table>'
    html = f"<html><head><style>{style}</style></head><body>{body}</body></html>"
    return "\n\n".join(f"{title}\n{story}.\n{link}" for title, story, link in stories), html


def _text(subtype: str, text: str) -> str:
    head = f"Content-Type: text/{subtype}; charset=utf-8\nContent-Transfer-Encoding: quoted-printable"
    return f"{head}\n\n{quopri.encodestring(text.encode()).decode()}"


def _multipart(subtype: str, *parts: str) -> str:
    body = "".join(f"--{subtype}\n{part}\n" for part in parts)
    return f"Content-Type: multipart/{subtype}; boundary={subtype}\n\n{body}--{subtype}--\n"
