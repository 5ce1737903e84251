"""What surrounds a value that is judged by its shape: who sent the text, how long it is, and what it is about.

Words only tip the balance here. Where none is known, the shape decides alone.
"""

import re
from enum import Enum, auto
from functools import cache, cached_property

from tools.core.privacy.sealing.scan import LINK, Scan, Word, pattern, plain
from tools.core.privacy.sealing.words import WordRole

# A login mail comes to its point within so many characters, not counting its links.
OPENING = 1500
_SHORT = 2500
_MOST_LINKS = 14

_LOGIN = (WordRole.LOGIN, WordRole.VERIFY, WordRole.RESET, WordRole.OTP, WordRole.PASSWORD, WordRole.SECURITY)
# Words for a code or a password, beyond those of `words.py`.
_MORE_NOUNS = (
    r"\b(?:cod(?:ul|uri|i)?\b|kood|jelsz|lozink|zapork|geslo|slaptaz|parool|parol|lykilor|contrasenya|nenosiri|msimbo)"
    r"|κωδικ|лозинк|کد|کوڈ|কোড|குறியீ|కోడ్|კოდ|կոդ|ծածկագ|ኮድ"
)
# Stems for orders, bookings, parcels, bills and offers, beyond those of `words.py`. In lower case, without accents.
_TRADE = (
    r"\b(?:subtotal|total|refund|shipp|shipment|itinerar|boarding|seats?\b|rental|policy n|claim|quote\b|statement"
    r"|\d+ ?% off|off your|reference|kunden|zahler|vertrag|versand|lieferung|dossier|livraison|billet|envio"
    r"|bolletta|cliente\W{0,3}\d|\d+ ?%|ahorr|bonus"
    r"|localizador|encomenda|bigliett|pratica|pakket|pakke|paket|bezorg|rendeles|megrendel|foglalas|csomag|szamla"
    r"|comand[ae]|colet|narudz|porudz|narocil|uzsakym|pasutij|tellimus|broneering|posilj|zasilk|przesyl|lasku|lahety"
    r"|bilet|biljet|tempahan|resi\b)"
    r"|παραγγελ|κρατησ|δεμα|αποστολη|τιμολογ|поръчк|резервац|пратк|поруџб|фактур|відправлен|отправлен|билет|سفارش|رزرو"
    r"|مرسوله|طلبك|فاتورة|آرڈر|অর্ডার|বুকিং|ஆர்டர்|შეკვეთ|պատվեր|משלוח|חשבונית|商品|运单|快递|发票|請求|配送|伝票"
)
_PRICE = r"[$€£₹¥₽₺₩] ?\d|\d ?(?:[€₽₺円元]|(?:eur|usd|gbp|chf|pln|zl|kr|kc|ft|lei)\b)|\d[.,]\d\d(?![\d.,/])"
_SIGNS_YOU_IN = (
    r"\b(?:(?:log|sign)s you|(?:logged|signed) in (?:auto|straight|right|at once)|gets? you (?:\w+ )?in\b|back into"
    r"|an account for you|you an account|link (?:that )?you (?:asked|requested))"
)
_MEETING = r"meeting|webinar|konferenz|reunio|会议|会議"
_TIME_OF_DAY = r"\b\d\d?(?:[:h]\d\d|\.\d\d ?[ap]m| ?(?:[ap]m|uhr))\b"
_MEETING_LINK = r"/j/|[?&]pwd=|\A(?:[\w-]+\.)?(?:meet|zoom|teams|webex)\."
# The commonest words of the languages whose login words are known well enough for their absence to mean something.
_WELL_KNOWN = (
    r"\b(?:the|your?|and|with|this|that|from|have|will|are|our|thanks|please|und|ihre?|sie|deine?|mit|fur|ist|wir"
    r"|votre|vous|pour|avec|nous|sur|une|hola|gracias|los|las|usted|voce|seu|sua|obrigado|tuo|tua|grazie|della"
    r"|het|een|voor|uw)\b"
)


@cache
def _stems(listed: str) -> re.Pattern[str]:
    return re.compile(plain(listed))


class Source(Enum):
    PERSON = auto()
    PROGRAM = auto()
    # A program's mail to a list.
    BULK = auto()
    # An attachment or its name, where numbers stand alone all the time.
    FILE = auto()


class Setting:
    """Each fact is worked out when first asked for, since most texts hold no value to judge."""

    def __init__(self, scan: Scan, source: Source) -> None:
        self.scan = scan
        self.source = source

    def has(self, *roles: WordRole) -> bool:
        return bool(self.scan.between(0, OPENING, *roles))

    @cached_property
    def nouns(self) -> list[Word]:
        """The words for a code or a password in its opening."""
        listed = self.scan.between(0, OPENING, WordRole.CODE, WordRole.OTP, WordRole.PASSWORD)
        if not (self.is_short and self.is_foreign):
            return listed
        return listed + [Word(*found.span(), WordRole.CODE) for found in _stems(_MORE_NOUNS).finditer(self.opening)]

    @cached_property
    def is_short(self) -> bool:
        return len(self.scan.prose) <= _SHORT and len(set(self.scan.links)) <= _MOST_LINKS

    @cached_property
    def is_automatic(self) -> bool:
        """Short and from a program, as login mail is. Few services mark theirs as bulk."""
        if self.source is Source.BULK:
            return self.is_short and self.is_pressing
        return self.is_short and self.source is Source.PROGRAM

    @cached_property
    def is_foreign(self) -> bool:
        """In a language whose login words may be missing from the lists."""
        return len(set(pattern(_WELL_KNOWN).findall(self.opening))) < 2

    @cached_property
    def speaks_of_a_login(self) -> bool:
        if self.has(*_LOGIN):
            return True
        confirmations = self.scan.between(0, OPENING, WordRole.CONFIRM)
        return any(self.scan.beside(word, 30, WordRole.ACCOUNT) for word in confirmations)

    def speaks_of_a_login_at(self, start: int, end: int) -> bool:
        return bool(self.scan.between(start, end, *_LOGIN))

    def is_ordinary_before(self, start: int, end: int) -> bool:
        """In its heading, in the words that lead up to this stretch, or in the rest of its line."""
        line_end = self.scan.prose.find("\n", end, end + 80)
        if line_end < 0:
            line_end = end + 80
        return self.is_headed_as_ordinary or self.is_ordinary_at(start - 150, line_end)

    @cached_property
    def is_headed_as_a_login(self) -> bool:
        return self.speaks_of_a_login_at(0, len(self.heading) + 1) and not self.is_headed_as_ordinary

    @cached_property
    def is_headed_as_ordinary(self) -> bool:
        return self.is_ordinary_at(0, len(self.heading) + 1)

    @cached_property
    def is_pressing(self) -> bool:
        """It allows for a reader who did not ask for it, or it is good for minutes only."""
        if self.has(WordRole.UNASKED) or (self.has(WordRole.NOT_YOU) and self.has(WordRole.IGNORE)):
            return True
        minutes = self.scan.between(0, OPENING, WordRole.MINUTES)
        return any(self.scan.beside(word, 40, WordRole.EXPIRY) for word in minutes)

    @cached_property
    def asks_for_approval(self) -> bool:
        """Its heading tells the reader to confirm or verify something, or it warns them to keep something secret."""
        if self.scan.between(0, len(self.heading) + 1, WordRole.CONFIRM, WordRole.VERIFY):
            return True
        return self.has(WordRole.SECRECY) or self.is_pressing

    @cached_property
    def offers_a_way_in(self) -> bool:
        """It is headed as a login, says that a link signs in or is secret, or leads to a password."""
        scan = self.scan
        if self.is_headed_as_a_login or pattern(_SIGNS_YOU_IN).search(self.opening):
            return True
        links = scan.between(0, OPENING, WordRole.LINK)
        if any(scan.beside(word, 40, WordRole.LOGIN, WordRole.SECRECY) for word in links):
            return True
        nouns = scan.between(0, OPENING, WordRole.PASSWORD)
        if any(pattern(rf"[^?\n]{{0,60}}\n?\S{{0,8}}{LINK}").match(scan.prose, noun.end) for noun in nouns):
            return True
        chosen = [noun for noun in nouns if scan.near(noun, 40, WordRole.CHOOSE, WordRole.RESET)]
        # The footer of any bill may ask "Forgot your password?"
        return any(not self.is_ordinary or scan.near(noun, 80, WordRole.LINK) for noun in chosen)

    @cached_property
    def sets_up_an_account(self) -> bool:
        scan = self.scan
        accounts = scan.between(0, OPENING, WordRole.ACCOUNT, WordRole.LOGIN)
        return any(scan.beside(word, 20, WordRole.CHOOSE, WordRole.VERIFY, WordRole.RESET) for word in accounts)

    @cached_property
    def is_a_meeting(self) -> bool:
        """Its link and its password let nobody into an account, and the owner needs them."""
        if self.is_headed_as_a_login or self.is_pressing or self.has(WordRole.ONE_TIME, WordRole.RESET):
            return False
        if pattern(rf"{_MEETING}|\bcall\b|interview").search(self.heading.lower()):
            return True
        if self.names_a_time and pattern(_MEETING).search(self.opening):
            return True
        return any(pattern(_MEETING_LINK).search(link) for link in self.scan.links[:_MOST_LINKS])

    @cached_property
    def names_a_time(self) -> bool:
        return pattern(_TIME_OF_DAY).search(self.opening) is not None

    @cached_property
    def names_a_price(self) -> bool:
        return _stems(_PRICE).search(self.opening) is not None

    @cached_property
    def is_ordinary(self) -> bool:
        """It speaks of an order, a booking, a price or the like."""
        return self.has(WordRole.OTHER) or bool(_stems(_TRADE).search(self.opening)) or self.names_a_price

    def is_ordinary_at(self, start: int, end: int) -> bool:
        start = max(start, 0)
        if self.scan.between(start, end, WordRole.OTHER):
            return True
        return _stems(_TRADE).search(self.scan.prose[start:end].lower()) is not None

    @cached_property
    def heading(self) -> str:
        """Its first line, which in a mail is the subject."""
        return self.scan.prose[:OPENING].lstrip("\n").partition("\n")[0]

    @cached_property
    def opening(self) -> str:
        return self.scan.prose[:OPENING].lower()
