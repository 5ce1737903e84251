"""The words by which a link, a button or a page speaks of leaving a list. Pure rules."""

import re

from tools.core.text.clean import fold

LONGEST_LABEL = 80
# So much of a mail's end counts as its footer, long links included.
FOOTER = 5000

# All are matched in lower case, without accents.
_LEAVES = re.compile(
    r"\b(?:un-?subscribe\b|opt[ -]?out\b|remove me\b|stop (?:receiving|sending|these|all) |leave (?:this|the) list"
    r"|abmelden|abbestellen|austragen|abmeldung|desabonne(?:r|z|ment)|desinscri(?:re|vez|ption)"
    r"|dar(?:se|me|te)? de baja|(?:cancelar|anular) (?:la |mi |a )?(?:suscripcion|subscricao|inscricao)|desuscribir"
    r"|descadastr|disiscri|annulla l?'?iscrizione|afmelden|uitschrijven|afmeld\b|avregistrera|wypisz|odhlasit"
    r"|отписаться)|配信停止|配信解除|退订|取消订阅"
)
# A label with one of these does the opposite, or more than was asked for.
_OTHERWISE = re.compile(
    r"\b(?:not?|don['’]?t|never|undo|keep|stay|back|instead|mistake|(?:re-?)?subscribe|cancel|pause|delete|close|account"
    r"|buy|pay|order|why|how|nicht|nein|doch|ruckgangig|abbrechen|loschen|konto|pas|non|annuler|supprimer|compte"
    r"|eliminar|cuenta|nao|niet|nee|nie|не)\b"
)
_CONFIRMS = re.compile(r"(?:yes,? )?(?:confirm|bestatigen|confirmer|confirmar|conferma|bevestigen)[.!]?")
_DONE = re.compile(
    r"(?:(?:have|has|ve) (?:now |already )?been|(?:are|re|is) (?:now|already)|you(?: are| were|.re)"
    r"|(?<!not )successfully) (?:successfully )?(?:unsubscribed|removed from|opted out)|unsubscribed? success"
    r"|(?:wurden?|sind|erfolgreich) (?:(?!nicht)\w+ ){0,4}(?:abgemeldet|ausgetragen)"
    r"|(?:avez ete|etes) (?:bien )?des(?:abonn|inscrit)|dado de baja|(?:bent|is) (?:nu )?(?:afgemeld|uitgeschreven)"
)


def mentions_leaving(text: str) -> bool:
    return _LEAVES.search(fold(text)) is not None


def ends_with_a_way_out(text: str) -> bool:
    footer = text[-FOOTER:]
    return "://" in footer and mentions_leaving(footer)


def leaves(label: str) -> bool:
    """Whether a control with this label plausibly unsubscribes, and does nothing else."""
    return len(label) <= LONGEST_LABEL and is_only_about_leaving(label)


def is_only_about_leaving(text: str) -> bool:
    return mentions_leaving(text) and _OTHERWISE.search(fold(text).replace("un-sub", "unsub")) is None


def confirms(label: str) -> bool:
    return _CONFIRMS.fullmatch(fold(label)) is not None


def says_done(text: str) -> bool:
    return _DONE.search(fold(text)) is not None
