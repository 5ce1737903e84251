"""Whether an answer says that the secretary has done something. Pure rules.

They err towards yes, since what code then adds is true in any case.
"""

import re

# Other people's words, and drafts.
_QUOTED = re.compile(r"(?m)^>.*|\"[^\"\n]{0,500}\"|[“„«][^“”»\n]{0,500}[”“»]")
_DONE = (
    "set|added|created|scheduled|booked|sent|e?-?mailed|moved|rescheduled|deleted|removed|cancell?ed|archived|saved"
    "|updated|changed|forwarded|replied|accepted|declined|unsubscribed|put|marked|snoozed|invited|blocked|noted|ticked"
)
_THING = "reminder|event|meeting|task|note|e?-?mail|reply|invitation|appointment|rule"
_CLAIM = re.compile(
    rf"""\bI(?:['’]ve|\ have)?\ (?:(?:just|now|also|already|gone\ ahead\ and)\ )?(?:{_DONE})\b
    | \bI(?:['’]ll|\ will)\ remind\ you\b
    | ^\W*(?:done|all\ set|erledigt|hecho|listo|готово|c['’]est\ fait)\s*(?:[.!,:—–]|$)
    | ^\W*(?:(?:the|your)\ )?(?:{_THING})\ (?:is\ (?:now\ )?|has\ been\ )?(?:{_DONE})\b
    | ^\W*(?:added|sent|moved|deleted|archived|saved|cancell?ed|booked|scheduled)(?:[.!]|\ (?:it|the|your|to)\b)
    | \b(?:ich\ habe|habe\ ich)\b(?:(?!\bnicht|\bkein)[^.!?\n]){{0,80}}
        \b(?:eingetragen|gesendet|geschickt|verschoben|gelöscht|erstellt|angelegt|gespeichert|gestellt|archiviert)\b
    | (?<!no\ )\bhe\ (?:añadido|creado|enviado|movido|borrado|eliminado|guardado|programado|apuntado|archivado)\b
    | \bj['’]ai\ (?:ajouté|créé|envoyé|déplacé|supprimé|enregistré|programmé|archivé)\b
    | (?:^\W*|\bя\ )(?:добавил|создал|отправил|перен[её]сл?|удалил|сохранил|поставил|записал)а?\b
    """,
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)


def claims_a_write(answer: str) -> bool:
    return _CLAIM.search(_QUOTED.sub(" ", answer)) is not None
