"""Telling what the sender wrote from the earlier mail that is quoted. In doubt, nothing is folded."""

import re
from itertools import takewhile

from tools.mail.letter import Person

MAX_LINES = 50_000

_NOBODY = Person("")
_LONGEST_ATTRIBUTION = 400
_TAGS = r"(?:\[[^\]]{0,40}\]\s*){0,3}"
_COLON = r"\s*(?:\[\d+\]|\(\d+\))?\s*[:：]"
_REPLY = re.compile(
    rf"{_TAGS}(?:re|aw|sv|antw|r|rif|res|odp|ynt|vá|ответ|отв|відп|回复|答复|回覆|返信|답장|회신|رد|השב){_COLON}", re.I
)
_FORWARD = re.compile(
    rf"{_TAGS}\[?(?:fwd?|wg|tr|rv|enc|i|vs|vb|vl|pd|doorst|ilt|пересл|转发|轉寄|轉發|転送|전달){_COLON}", re.I
)
_FORWARD_LINE = re.compile(
    r"[>\s_-]*+(?:(?:begin )?forwarded (?:message|by .*)|(?:anfang der )?weitergeleitete[n]? nachricht"
    r"|(?:début du )?message (?:transféré|réexpédié)|(?:inicio del )?mensaje reenviado|(?:inizio )?messaggio inoltrato"
    r"|(?:início da )?mensagem (?:encaminhada|reencaminhada)|(?:begin )?doorgestuurd bericht|wiadomość przekazana.*"
    r"|(?:начало )?пере(?:сылаем|адресованн|сланн)\w+ сообщени\w|转发的?邮件|転送されたメッセージ|転送メッセージ"
    r"|전달된 메시지)[\s:：_-]*$",
    re.I,
)
_PREFIXES = re.compile(rf"(?:(?:{_REPLY.pattern}|{_FORWARD.pattern})\s*)*{_TAGS}", re.I)
# A sender says near the top that their answers stand within the quoted mail.
_POINTER_WITHIN = 400
_POINTER = re.compile(
    r"\b(?:answers?|answered|comments?|responses?|repl(?:y|ies|ied)|notes|remarks|feedback|see|antworten|kommentare"
    r"|anmerkungen|siehe|respuestas|comentarios|respondo|réponses|commentaires|ответы|комментарии|см)\b\.?"
    r"(?: (?!link|button|address|signature|number)\w+){0,4}"
    r" (?:below|in-?line|in (?:red|blue|green|bold|caps)|unten|im text|in (?:rot|blau|grün)|abajo|entre líneas"
    r"|en (?:rojo|azul|rouge|bleu)|ci-dessous|ниже|по тексту|красным)\b",
    re.I,
)
_RULE = re.compile(r"[-_=*]{3,}|-{2,}[^-]{4,40}-{2,}")
_SIGNATURE = re.compile(r"--$|[-_]{3,}$|sent from my ", re.I)
_WROTE = re.compile(
    r"\b(?:wrote|writes|schrieb|a écrit|escribió|escreveu|ha scritto|schreef|skrev|kirjoitti|napisał|pisze|napsal"
    r"|yazdı|írta|a scris|έγραψε|написал|пишет|пише|написав|đã viết|menulis|كتب|כתב|ने लिखा)|写道|寫道|書きました|작성",
    re.I,
)
_TIME = re.compile(r"\d[:h]\d\d")
_FIELD = re.compile(r"\*?([^\W\d][^:：*]{0,20}?)\s?[:：]")
_FIELDS = {
    name: kind
    for kind, names in {
        "from": "from,von,de,da,van,från,fra,od,kimden,от,від,发件人,寄件者,差出人,보낸 사람",
        "sent": "sent,gesendet,envoyé,enviado,enviado el,enviada em,inviato,verzonden,skickat,sendt,wysłano,"
        "отправлено,发送时间,寄件日期,送信日時,보낸 날짜",
        "subject": "subject,betreff,objet,asunto,assunto,oggetto,onderwerp,ämne,emne,temat,konu,тема,"
        "主题,主旨,件名,제목",
        "other": "to,cc,date,reply-to,an,datum,à,para,fecha,data,a,aan,till,til,do,kime,кому,копия,дата,收件人,收件者,"
        "抄送,日期,宛先,받는 사람",
    }.items()
    for name in names.split(",")
}


def split(text: str, subject: str, author: Person = _NOBODY) -> tuple[str, str]:
    """The new text and the history. Every line is in one of them."""
    if _FORWARD.match(subject) or text.count("\n") > MAX_LINES:
        return text, ""
    is_reply = not subject or _REPLY.match(subject) is not None
    lines = text.split("\n")
    tail = _unmarked_history(lines, is_reply)
    if not is_reply and _is_retyped_forward(lines[tail:], subject, author):
        tail = len(lines)
    start, end = _marked_history(lines[:tail], is_reply)
    if end and _points_below(lines[:start]):
        start = end
    elif not end and tail < len(lines):
        older = _older_history(lines, tail)
        if _points_below(lines[:tail]) or _has_signed_answers(lines[tail:older], author.name):
            tail = older
    new = "\n".join([*lines[:start], *lines[end:tail]]).strip("\n")
    if not new:
        return text, ""
    return new, "\n".join([*lines[start:end], *lines[tail:]]).strip("\n")


def above_quotation(text: str, subject: str) -> str:
    """A reply's text without the quoted mail that was left in it for the answers between its lines."""
    if not _REPLY.match(subject):
        return text
    lines = text.split("\n")
    return "\n".join(lines[: _unmarked_history(lines, is_reply=True)]) or text


def own_words(text: str, subject: str) -> str:
    """Only what the sender surely wrote: nothing that is quoted, and nothing from a forwarded mail on."""
    lines = text.split("\n")[:MAX_LINES]
    end = next((index for index in range(len(lines)) if _begins_other_mail(lines, index)), None)
    if end is None and _FORWARD.match(subject):
        return ""
    return "\n".join(line for line in lines[:end] if not line.startswith(">"))


def _begins_other_mail(lines: list[str], index: int) -> bool:
    line = lines[index]
    if not line or len(line) > _LONGEST_ATTRIBUTION:
        return False
    if _FORWARD_LINE.match(line):
        return True
    return bool(_header_block(lines, index, is_reply=True)) or _introduces_unmarked_text(lines, index)


def _points_below(new: list[str]) -> bool:
    """Whether it says something like "My answers are below, in red"."""
    return _POINTER.search("\n".join(new[:20])[:_POINTER_WITHIN]) is not None


def _has_signed_answers(quoted: list[str], author: str) -> bool:
    """Outlook marks no quoted line, so people begin their answers with [AL], AL> or Ann:."""
    names = re.findall(r"[^\W\d_]+", author[:100])[:4]
    if not names:
        return False
    initials = [name[0].upper() for name in names]
    # "Lee, Ann" signs as AL too.
    signs = "|".join(["".join(initials), "".join(reversed(initials)), *names, " ".join(names)])
    signed = re.compile(rf"[\[(<](?:{signs})[\])>]|^\W{{0,4}}(?=\w\w)(?:{signs}) ?[:>]")
    return any(signed.search(line) for line in quoted if not _field(line))


def _older_history(lines: list[str], start: int) -> int:
    """Where the mail that is quoted from `start` on ends, and what that quoted in turn begins."""
    heading = start + _below_rule(lines[start:])
    body = next((index for index in range(heading, len(lines)) if not lines[index]), len(lines))
    return body + _unmarked_history(lines[body:], is_reply=True)


def _below_rule(quoted: list[str]) -> int:
    return next((index for index, line in enumerate(quoted) if line and not _RULE.fullmatch(line.strip())), 0)


def _topic(subject: str) -> str:
    prefixes = _PREFIXES.match(subject)
    return " ".join(subject[prefixes.end() if prefixes else 0 :].casefold().split())


def _is_retyped_forward(quoted: list[str], subject: str, author: Person) -> bool:
    """Whether the copied mail has another subject, and is set off by a rule or was the author's to pass on."""
    if not quoted:
        return False
    start = _below_rule(quoted)
    quoted_subject = _header_block(quoted, start, is_reply=False).get("subject")
    if not quoted_subject or _topic(quoted_subject) == _topic(subject):
        return False
    heading = " ".join(takewhile(bool, quoted[start : start + 8])).lower()
    return start > 0 or any(each and each in heading for each in (author.address, author.name.lower()))


def _unmarked_history(lines: list[str], is_reply: bool) -> int:
    """Where a copied header block or an attribution begins history that has no `>` and runs to the end."""
    for index, line in enumerate(lines):
        if not line or line[0] == ">" or len(line) > _LONGEST_ATTRIBUTION:
            continue
        if _FORWARD_LINE.match(line):
            break
        if block := _header_block(lines, index, is_reply):
            # Outlook quotes a forward and a reply alike, so only the subjects tell them apart.
            if _FORWARD.match(block.get("subject", "")):
                break
            return _with_rule_above(lines, index)
        if is_reply and _introduces_unmarked_text(lines, index):
            return index
    return len(lines)


def _with_rule_above(lines: list[str], index: int) -> int:
    above = _previous(lines, index)
    if above >= 0 and _RULE.fullmatch(lines[above].strip()):
        return above
    return index


def _introduces_unmarked_text(lines: list[str], index: int) -> bool:
    """Whether the line is like "On … at 09:00, Ann wrote:", with no `>` below it."""
    line = lines[index]
    if not (line.endswith((":", "：")) and _TIME.search(line) and _WROTE.search(line)):
        return False
    below = next(filter(None, lines[index + 1 : index + 4]), ">")
    return not below.startswith(">")


def _header_block(lines: list[str], start: int, is_reply: bool) -> dict[str, str]:
    """The copied headers that start here, by kind. A ticket has From, To and Date too, so it takes Sent or Subject."""
    if not _field(lines[start]):
        return {}
    fields = list(filter(None, map(_field, takewhile(bool, lines[start : start + 8]))))
    block = dict(fields)
    # A contact form's notice has From, To and Subject.
    enough = len(fields) >= (3 if is_reply or "sent" in block else 4)
    if enough and "from" in block and ("sent" in block or "subject" in block):
        return block
    return {}


def _field(line: str) -> tuple[str, str] | None:
    match = _FIELD.match(line := line.lstrip())
    kind = _FIELDS.get(match[1].lower()) if match else None
    if match and kind:
        return (kind, line[match.end() :].lstrip("* "))
    return None


def _marked_history(lines: list[str], is_reply: bool) -> tuple[int, int]:
    """The last run of `>` lines with its attribution, unless it is part of an exchange or of a forward."""
    nothing = (0, 0)
    first, end = _last_quotation(lines)
    if not end:
        return nothing
    opening = next((index for index in range(first, end) if lines[index].strip("> ")), first)
    if any(_FORWARD_LINE.match(line[:_LONGEST_ATTRIBUTION]) for line in lines[: opening + 1]):
        return nothing
    start = _attribution(lines, first)
    attributed = start < first or _is_attribution(lines[opening])
    if _is_history(lines[:start], lines[end:], attributed, is_reply):
        return start, end
    return nothing


def _last_quotation(lines: list[str]) -> tuple[int, int]:
    """The range of the last run of `>` lines. It ends at 0 if there is none."""
    end = next((index + 1 for index in reversed(range(len(lines))) if lines[index].startswith(">")), 0)
    if not end:
        return 0, 0
    first = end - 1
    while (above := _previous(lines, first)) >= 0 and lines[above].startswith(">"):
        first = above
    return first, end


def _is_history(above: list[str], below: list[str], attributed: bool, is_reply: bool) -> bool:
    """Judged by what stands around the quotation."""
    next_line = next(filter(None, below), "")
    if next_line and not _SIGNATURE.match(next_line):
        # An answer below one whole quoted mail, or else answers between quotations.
        return attributed and not any(above)
    is_exchange = any(line.startswith(">") for line in above)
    return attributed or (is_reply and not is_exchange)


def _attribution(lines: list[str], quote: int) -> int:
    """Where the line that introduces a quotation starts. Senders wrap it once."""
    last = _previous(lines, quote)
    if last < 0:
        return quote
    wrapped = last > 0 and re.search(r"\d{4}|\d:\d\d", lines[last - 1]) and not re.search(r"\d{4}|\d:\d\d", lines[last])
    if (
        wrapped
        and not lines[last - 1].endswith((".", "!", "?"))
        and _is_attribution(" ".join(lines[last - 1 : last + 1]))
    ):
        return last - 1
    return last if _is_attribution(lines[last]) else quote


def _is_attribution(line: str) -> bool:
    if len(line) > _LONGEST_ATTRIBUTION or not line.endswith((":", "：")):
        return False
    dated = _TIME.search(line)
    addressed = "@" in line
    return bool((dated and addressed) or (_WROTE.search(line) and (dated or addressed or len(line) < 80)))


def _previous(lines: list[str], index: int) -> int:
    """The nearest line above that is not blank, or -1."""
    index -= 1
    while index >= 0 and not lines[index]:
        index -= 1
    return index


def is_marked(subject: str, *, as_reply: bool) -> bool:
    """Whether it begins with some language's prefix for a reply, or else for a forward."""
    prefix = _REPLY if as_reply else _FORWARD
    return prefix.match(subject) is not None
