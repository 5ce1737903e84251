"""The words by which a link, a button or a page speaks of leaving a list. Pure rules."""

import re

from tools.core.text.clean import fold

LONGEST_LABEL = 80
# So much of a mail's end counts as its footer, long links included.
FOOTER = 5000


def _words(pattern: str) -> re.Pattern[str]:
    """To be matched against `_plain` text, in which Japanese and Korean letters fall apart too."""
    return re.compile(fold(pattern))


_LEAVES = _words(
    r"\b(?:un-?subscri(?:be|ption)\b|remove me\b|stop (?:receiving|sending|these|all) |leave (?:this|the) list"
    r"|abbestellen|austragen|desabonne(?:r|z|ment)|desinscri(?:re|vez|ption)|desuscribir|descadastr|disiscri"
    r"|uitschrijven|schrijf (?:mij|me|je) uit|avregistrera|wypisz|zrezygnuj z newslettera|отписаться|відписатися)"
    r"|配信を?(?:停止|解除)|退[订訂]|取消(?:订阅|訂閱)|수신 ?거부"
)
# These also log out, refuse cookies or end a contract.
_MAY_LEAVE = _words(
    r"\b(?:opt[ -]?out\b|abmelden|abmeldung|melden? (?:sie sich|mich|dich) (?:hier )?ab\b|dar(?:se|me|te)? de baja"
    r"|(?:cancelar|anular) (?:la |mi |a )?(?:suscripcion|subscricao|inscricao)|annulla (?:l')?iscrizione|cancellami"
    r"|afmelden|afmeld\b|odhlasit|avsluta prenumeration|abonelikten c[iı]k)"
)
# How a footer leads up to a link that says only "here".
_WANTS_NO_MORE = _words(
    r"(?:no longer|not|n't) (?:wish|want) to receive|(?:prefer|rather) not (?:to )?receive|ne (?:\w+ )?plus recevoir"
    r"|(?:nicht mehr|keine [\w -]{1,30} mehr) erhalten|no (?:desea|quiere)s? recibir|dejar de recibir"
)
_MAIL = _words(
    r"mail|news|@|\blist|\bmessages|verteiler|courriel|lettre|correo|boletin|nieuwsbrie|nyhedsbrev|nyhetsbrev"
    r"|e-?post|bulten"
)
_OTHER_MATTER = _words(
    r"cookie|\b(?:sale|selling|sharing|tracking|analytics|ads|advertising|arbitration|course|event|webinar"
    r"|kurs|termin|veranstaltung)\b"
)
_PRICE = _words(
    r"(?:[$€£] ?\d[\d.,]{0,9}|\d ?(?:[$€£]|eur|usd|chf|kr)) ?(?:/|per|a|al|pro|par|por|im) ?"
    r"(?:mo|mes|maand|year|yr|jahr|an)"
)
# A label with one of these does the opposite, or more than was asked for.
_OTHERWISE = _words(
    r"\b(?:not?|don'?t|never|undo|keep|stay|back|instead|mistake|(?:re-?)?subscribe|cancel|pause|delete|close|account"
    r"|buy|pay|order|why|how|nicht|nein|doch|ruckgangig|abbrechen|loschen|konto|pas|non|annuler|supprimer|compte"
    r"|eliminar|cuenta|nao|niet|nee|nie|inte|ikke|не)\b|しない|キャンセル|取り?消し|不|暂|暫|취소|철회"
)
_YES = r"(?:yes|ja|oui|si|sim)"
_CONFIRMS = _words(
    rf"(?:{_YES}|(?:{_YES},? )?(?:confirm|bestatigen|confirmer|confirmar|conferma|bevestigen|i'm sure))[.!]?"
)
_DONE = _words(
    r"(?:(?:have|has|ve) (?:now |already )?been|(?:are|re|is) (?:now|already)|you(?: are|'re)|was|were"
    r"|successfully) (?:successfully )?(?:unsubscribed|removed from|opted out)|unsubscri(?:bed?|ption) (?:was )?success"
    r"|^unsubscribed[.!]?$|(?:wurden?|sind|bist|erfolgreich) (?:\w+ ){0,4}(?:abgemeldet|ausgetragen)(?! zu | werden)"
    r"|abmeldung (?:war )?erfolgreich|(?:avez (?:bien )?ete|etes) (?:bien |maintenant )?des(?:abonn|inscrit)"
    r"|(?:desinscription|desabonnement) (?:a (?:bien )?ete|est) (?:prise? en compte|confirme|effectue|enregistre)"
    r"|dado de baja|(?:bent|is) (?:nu |succesvol )?(?:afgemeld|uitgeschreven)|sei stat[oa] disiscritt"
    r"|disiscrizione (?:e )?(?:avvenuta|completata)|inscricao foi cancelada|вы (?:успешно )?отписа(?:лись|ны)"
    r"|配信(?:停止|解除)(?:が完了|を完了|を受け付け)(?:しま|ま)した|退[订訂]成功"
)
# Up to the end of the words above, one of these makes them a denial, a condition or a promise.
_NOT_YET = _words(
    r"\b(?:not?|never|cannot|unable|failed|error|if|once|when|after|until|unless|before|whether|sure|ensure|click"
    r"|nicht|kein\w*|wenn|sobald|falls|ob|pas|si|une fois|quand|cuando|una vez|sera|seras|niet|als|zodra|non|nao)\b"
    r"|\b(?:не|если)\b|n't|\bto confirm|[未不]"
)
_SENTENCE_GAP = re.compile(r"(?<=[.!?])\s|(?<=。)")


def mentions_leaving(text: str) -> bool:
    plain = _plain(text)
    return bool(_LEAVES.search(plain) or _MAY_LEAVE.search(plain))


def leads_to_leaving(sentence: str) -> bool:
    """Whether a link in this sentence is for leaving."""
    return (mentions_leaving(sentence) or _has(_WANTS_NO_MORE, sentence)) and not _is_about_another_matter(sentence)


def ends_with_a_way_out(text: str) -> bool:
    footer = text[-FOOTER:]
    return "://" in footer and (mentions_leaving(footer) or _has(_WANTS_NO_MORE, footer))


def leaves(label: str) -> bool:
    """Whether a control with this label plausibly unsubscribes, and does nothing else."""
    return len(label) <= LONGEST_LABEL and is_only_about_leaving(label)


def is_only_about_leaving(text: str) -> bool:
    return mentions_leaving(text) and not _has(_OTHERWISE, text) and not _is_about_another_matter(text)


def has_one_meaning(label: str) -> bool:
    return _has(_LEAVES, label) or _has(_MAIL, label)


def may_end_more_than_mail(label: str, page: str) -> bool:
    """The page names a running price, or neither it nor the label makes clear that mail is meant."""
    if _has(_PRICE, page):
        return True
    return not (_has(_LEAVES, f"{label} {page}") or _has(_MAIL, f"{label} {page}"))


def confirms(label: str) -> bool:
    return _CONFIRMS.fullmatch(_plain(label)) is not None


def says_done(line: str) -> bool:
    for sentence in _SENTENCE_GAP.split(_plain(line)):
        done = _DONE.search(sentence)
        if done and not sentence.endswith("?") and not _NOT_YET.search(sentence[: done.end()]):
            return True
    return False


def _is_about_another_matter(text: str) -> bool:
    return _has(_OTHER_MATTER, text) and not _has(_MAIL, text)


def _has(words: re.Pattern[str], text: str) -> bool:
    return words.search(_plain(text)) is not None


def _plain(text: str) -> str:
    """In lower case, without accents, and with one spelling of the apostrophe and of "unsubscribe"."""
    return fold(text).replace("’", "'").replace("un-sub", "unsub")
