"""Finding links that may carry a credential by their shape, in any language."""

from collections.abc import Iterator

from tools.core.privacy.sealing.links import addresses, has_token
from tools.core.privacy.sealing.scan import pattern
from tools.core.privacy.sealing.setting import Setting, Source
from tools.core.privacy.sealing.words import WordRole

# The links of a login mail that come after so many are its footer.
_FIRST = 6
_LINK = r"://([^\s<>\"()]+)"
_BARE_LINK = r"(?<!\S)\(?((?:[a-z\d-]{1,63}\.){1,5}[a-z]{2,12}/[^\s<>\"()]{6,})"
_CREDENTIAL = (
    r"(?i)[?&#;](?:[\w-]{0,20}(?:secret|otp|nonce|magic|jwt|passcode|password)"
    r"|(?:unlock|invit\w+|access|session|id|auth|sso|reset|recovery|approval|device)[_-]?(?:token|key|code))=[^&]{6}"
    r"|/(?:unlock|callback|sessions?|sso|magic\w*|passwordless|authori[sz]e|confirm-email)\b"
)
_NAMED = r"(?i)[?&#;][\w-]{0,30}(?:token|code|key|ticket|hash|auth)=[^&]{6}"
_TRACKER = r"(?i)\A(?:click|links?|track\w*|url\d+|e?mail|[celrt])\.|/(?:ls/|wf/|track/)?click\b"
# What the address of a link says that it is for, where that is no login.
_HARMLESS = r"""(?xi) (?<![a-z])
    (?: (?:un|re)subscribe | opt-?out | pref(?:erence)?s | newsletters? | abmelden | baja | stop | privacy | terms
      | orders? | track(?:ing)?(?!/cl?\b|/click) | parcels? | invoices? | receipts? | bills? | pay(?:ments?)?
      | bookings? | reservations? | trips? | tickets?(?!=) | wallet | check-?in | boarding | products? | cart
      | meet(?:ing|up)?s? | webinars? | calendar | events? | rsvp | surveys? | feedback | reviews? | forms
      | docs? | documents? | drive | files? | folders? | share[ds]? | sharing | downloads? | photos? | albums?
      | envelope | watch | maps | blog | articles? | posts? | news | wiki | help
    ) (?![a-z])
    | /j/ | \.(?:png|jpe?g|gif|pdf)\b
"""
# A shared document's address looks like this, and so does any other short one.
_MAYBE_SHARED = r"/[dsp]/"
# What the address of a link says where it makes its reader a member, or lets them approve something.
_ADMITS = (
    r"(?i)(?<![a-z])(?:invit|join|accept|onboard|claim|enrol|regist|sign-?up|set-?up|activat|approv|welcome|passw"
    r"|revert|undo)"
)
_PICTURE = r"\.(?:png|jpe?g|gif)\b"
# A page about code, which may well be code for logins.
_FORGE = r"/(?:commits?|pull|issues?|merge_requests|compare|blob|tree|runs?|builds?|pipelines?|jobs?|browse)/"
_HARMLESS_HOST = r"(?i)(?:\A|\.)(?:meet|zoom|teams|webex|docs|drive|calendar|photos|maps|forms|youtu(?:be)?)\."
_UNSUBSCRIBE = (
    r"(?i)unsubscri|abmeld|abbestell|d[ée]sinscri|d[ée]sabonn|de baja|afmeld|disiscri|отпис|відпис|配信停止|退订"
)
# How a mail offers a way in without a word for a login, and how one tells of what others did.
_WAY_IN = (
    r"welcome|joining|sign(?:ed|ing) up|invit|get (?:back|in)|(?:are|be|re) in\b|willkommen|bienven|einlad|eingelad"
)
_INVITATION = r"invit(?:e|ation)|added you|einlad|eingelad|\bjoin\b"
_A_GROUP = r"(?:your|her|his|their|join the) (?:team|family)|workspace|organi[sz]ation"
_IT_WAS_ME = r"\b(?:was|is) (?:you|me)\b(?!, (?:you|there|no))"
_NEWS_OF_OTHERS = (
    r"\b(?:liked|commented|mentioned|replied|posted|shared|follow(?:ed|er)|survey|feedback)"
    r"|\b(?:geteilt|a partage|comparti(?:do|o|lhou)|condiviso|gedeeld)\b|\w\.(?:pdf|docx?|xlsx?|pptx?|zip)\b"
)
_FOOTER = rf"{_UNSUBSCRIBE}|opt.out|preferences|view .{{0,20}}browser|privacy|impressum"


def links_in(text: str) -> list[tuple[str, str]]:
    """Each link without its scheme, and the words before it on its line."""
    if "/" not in text:
        return []
    found = [*pattern(_LINK).finditer(text), *pattern(_BARE_LINK).finditer(text, 0, 3000)]
    return [(link[1], text[max(link.start() - 60, 0) : link.start()].rpartition("\n")[2]) for link in found]


def is_harmless(link: str) -> bool:
    """Its address says, or hints, that it leads to an order, a document, a commit or the like."""
    return _says_it_is_harmless(link) or pattern(_MAYBE_SHARED).search(link.partition("?")[0]) is not None


def _says_it_is_harmless(link: str) -> bool:
    targets = addresses(link)
    if not targets:
        return True
    # What a tracker wraps is the link. What follows a token is only where the reader is sent next.
    target = targets[0] if pattern(_NAMED).search(targets[0]) else targets[-1]
    host, slash, path = target.partition("?")[0].partition("/")
    return bool(
        pattern(_HARMLESS_HOST).search(host) or pattern(_HARMLESS).search(slash + path) or is_about_code(target)
    )


def is_about_code(link: str) -> bool:
    return pattern(_FORGE).search(link.partition("?")[0]) is not None


def token_links(setting: Setting, text: str) -> Iterator[str]:
    links = setting.scan.links
    yield from (link for link in links if "secret=" in link and not is_harmless(link))
    if not setting.is_short and len(links) > 2 * _FIRST and not _is_a_long_login_mail(setting):
        return
    # A logo and a menu may come before the button.
    first = list(dict.fromkeys(links_in(text)))[: 4 * _FIRST]
    opaque = [(link, label) for link, label in first if _is_opaque(link) and not pattern(_FOOTER).search(label)]
    suspects = [link for link, _ in opaque[:_FIRST] if _is_suspect(setting, link)]
    yield from suspects
    if opaque and not suspects and _needs_a_button(setting):
        # One of its links is the way in, whatever their addresses look like.
        buttons = [link for link, _ in opaque[:_FIRST] if not _is_never_a_way_in(link)]
        yield from (link for link in buttons if setting.source is not Source.PERSON or not is_harmless(link))


def _is_a_long_login_mail(setting: Setting) -> bool:
    return setting.source is Source.PROGRAM and setting.is_headed_as_a_login


def _is_opaque(link: str) -> bool:
    """Taken whole, since what looks like a campaign's parameter may be the token."""
    whole = pattern(r"[?&]utm_[^&]*").sub("", link)
    return any(has_token(_tail(each), 5) or pattern(_NAMED).search(each) for each in [whole, *addresses(link)])


def _needs_a_button(setting: Setting) -> bool:
    if setting.source is Source.FILE or not (setting.is_short or _is_a_long_login_mail(setting)):
        return False
    if setting.has(WordRole.NOTICE) or setting.is_a_meeting:
        return False
    if setting.source is Source.BULK:
        is_about_one_thing = len(set(setting.scan.links)) <= _FIRST
        return is_about_one_thing and (setting.offers_a_way_in or _is_a_plain_welcome(setting))
    return setting.offers_a_way_in or (setting.is_automatic and _asks_to_confirm(setting))


def _is_a_plain_welcome(setting: Setting) -> bool:
    return not setting.is_ordinary and bool(pattern(_WAY_IN).search(setting.heading.lower()))


def _asks_to_confirm(setting: Setting) -> bool:
    """An appointment is confirmed too, but has a time and no price."""
    if setting.is_headed_as_ordinary or not setting.scan.between(0, len(setting.heading), WordRole.CONFIRM):
        return False
    return setting.names_a_price or not setting.names_a_time


def _is_never_a_way_in(link: str) -> bool:
    address = link.partition("?")[0]
    return bool(pattern(f"{_UNSUBSCRIBE}|resubscri|{_PICTURE}").search(address)) or is_about_code(link)


def _tail(address: str) -> str:
    """What follows the host. An app's own link may have no path."""
    return pattern(r"\A[^/?#]*").sub("", address)


def tokens_of(link: str) -> Iterator[str]:
    """The parts of a link that are no plain words. Without them it opens nothing."""
    tail = _tail(link.rstrip(".,;:!?'*]"))
    values = pattern(r"[?&][A-Za-z_-]{1,24}=(?=[^&=])").sub("=", tail)
    for before, part in pattern(r"([/?&=#;])([^/?&=#;]{4,})").findall(values):
        is_wordy = pattern(r"(?:[A-Z]?[^\W\d_A-Z]{1,15}(?:[-_.:]|\Z))+").fullmatch(part) and not (
            part.isascii() and has_token(part, 5)
        )
        is_short_number = part.isdigit() and len(part) < 6 and before != "="
        is_address = pattern(r"[\w.+-]{1,64}(?:@|%40)[\w.-]+").fullmatch(part)
        if not (is_wordy or is_short_number or is_address):
            yield part
    yield from pattern(r"(?i)(?:token|code|key|otp|secret)=([^/?&=#;]{4,})").findall(tail)


def _is_suspect(setting: Setting, link: str) -> bool:
    targets = addresses(link)
    is_named = any(pattern(_NAMED).search(target) for target in targets)
    if not (is_named or any(has_token(_tail(target), 8) for target in targets)):
        return False
    if _admits(setting, link, targets):
        return True
    if _says_it_is_harmless(link):
        return setting.is_automatic and setting.is_pressing and not is_about_code(link)
    if any(pattern(_CREDENTIAL).search(target) for target in targets):
        return True
    if pattern(_MAYBE_SHARED).search(link) and pattern(_NEWS_OF_OTHERS).search(setting.opening):
        return setting.is_automatic and setting.is_pressing
    is_forwarded = setting.source is Source.PERSON and setting.is_short and (is_named or pattern(_TRACKER).search(link))
    return bool(setting.is_automatic or is_forwarded) and _may_let_in(setting, is_named)


def _admits(setting: Setting, link: str, targets: list[str]) -> bool:
    """A meeting is joined too, but at a time of day."""
    if setting.source is Source.FILE or not setting.is_short or setting.is_a_meeting or _is_never_a_way_in(link):
        return False
    paths = [target.partition("/")[2].partition("?")[0] for target in targets]
    if not any(pattern(_ADMITS).search(path) for path in paths):
        return False
    if setting.speaks_of_a_login or setting.has(WordRole.ACCOUNT):
        return not is_harmless(link) or setting.offers_a_way_in
    return not (is_harmless(link) or setting.names_a_time)


def _may_let_in(setting: Setting, is_named: bool) -> bool:
    """Whether a short automatic mail may be about the opaque link in it."""
    if setting.is_pressing:
        return True
    limits = setting.scan.all(WordRole.EXPIRY, WordRole.ONE_TIME, WordRole.SECRECY)
    if setting.speaks_of_a_login and any(setting.scan.beside(word, 60, WordRole.LINK) for word in limits):
        return True
    if setting.has(WordRole.NOTICE):
        return is_named or setting.has(WordRole.CONFIRM) or bool(pattern(_IT_WAS_ME).search(setting.opening))
    if setting.is_headed_as_a_login:
        return True
    if setting.is_a_meeting:
        return False
    if _opens_an_account(setting):
        return True
    if setting.is_headed_as_ordinary or pattern(f"{_UNSUBSCRIBE}|{_NEWS_OF_OTHERS}").search(setting.opening):
        return False
    if setting.is_ordinary:
        # One word of trade does not say what the link is for.
        may_approve = setting.asks_for_approval or (is_named and setting.speaks_of_a_login)
        return may_approve and not setting.names_a_time
    if is_named or setting.is_foreign or setting.speaks_of_a_login:
        return True
    return setting.has(WordRole.ACCOUNT, WordRole.ONE_TIME, WordRole.SECRECY) or not setting.names_a_time


def _opens_an_account(setting: Setting) -> bool:
    """It has its reader set up an account, welcomes them to one, or invites them to what is no appointment."""
    if setting.sets_up_an_account:
        return True
    accounts = setting.has(WordRole.ACCOUNT, WordRole.LOGIN)
    if accounts and pattern(_WAY_IN).search(setting.opening):
        return True
    is_an_appointment = setting.names_a_time and not pattern(_A_GROUP).search(setting.opening)
    return bool(pattern(_INVITATION).search(setting.opening)) and not is_an_appointment
