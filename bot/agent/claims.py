"""Whether an answer says that the secretary has done something. Pure rules.

They err towards yes, since what code then adds is true in any case.
"""

import re

# Other people's words, and drafts.
_QUOTED = re.compile(r"(?m)^>.*|\"[^\"\n]{0,500}\"|[“„«][^“”»\n]{0,500}[”“»]")
# It follows a word that is a sentence by itself, like "Done".
_ALONE = r"\s*(?:[.!,:—–✅]|$)"

_DONE = (
    "set|added|created|scheduled|booked|sent|e?-?mailed|moved|rescheduled|deleted|removed|cancell?ed|archived|saved"
    "|updated|changed|forwarded|replied|accepted|declined|unsubscribed|put|marked|snoozed|invited|blocked|noted|ticked"
)
_THING = "reminder|event|meeting|task|note|e?-?mail|reply|invitation|appointment|rule"
_ENGLISH = (
    rf"\bI(?:['’]ve| have)? (?:(?:just|now|also|already|gone ahead and) )?(?:{_DONE})\b",
    r"\bI(?:['’]ll| will) remind you\b",
    rf"^\W*(?:done|all set){_ALONE}",
    rf"^\W*(?:(?:the|your) )?(?:{_THING}) (?:is (?:now )?|has been )?(?:{_DONE})\b",
    r"^\W*(?:added|sent|moved|deleted|archived|saved|cancell?ed|booked|scheduled)(?:[.!]| (?:it|the|your|to)\b)",
)

_DONE_DE = (
    "eingetragen|gesendet|(?:ab)?geschickt|verschickt|versendet|verschoben|verlegt|gelöscht|entfernt|erstellt|angelegt"
    "|gespeichert|(?:ein)?gestellt|gesetzt|eingerichtet|archiviert|hinzugefügt|notiert|geändert|aktualisiert|gebucht"
    "|abgesagt|zugesagt|angenommen|abgelehnt|weitergeleitet|geantwortet|abbestellt|abgehakt|markiert|eingeladen"
)
_THING_DE = "erinnerung|termin|aufgabe|notiz|(?:e-?)?mail|antwort|einladung|regel"
# The rest of a clause, up to a denial.
_GAP_DE = r"(?:(?!\bnicht|\bkein)[^.!?,\n]|(?<=\d)\.){0,80}"
_GERMAN = (
    rf"(?:\bich habe?|\bhabe? ich|^\W*habe?)\b{_GAP_DE}\b(?:{_DONE_DE})\b",
    rf"\bich (?:erinnere (?:dich|sie)\b(?! nicht)|werde (?:dich|sie)\b{_GAP_DE}\berinnern)",
    rf"^\W*(?:ist )?(?:erledigt|fertig|{_DONE_DE}){_ALONE}",
    rf"^\W*(?:(?:der|die|deine?|ihre?) )?(?:{_THING_DE})(?: ist| wurde)?(?: jetzt)?"
    rf"(?: (?:für|auf|an)\b{_GAP_DE})? (?:{_DONE_DE})\b",
)

_DONE_ES = (
    "(?:añadid|agregad|cread|enviad|reenviad|mandad|movid|borrad|eliminad|guardad|programad|agendad|apuntad|anotad"
    "|archivad|puest|cambiad|actualizad|cancelad|reservad|aceptad|rechazad|respondid|marcad|invitad)[oa]s?"
)
_I_DID_ES = (
    "añadí|agregué|creé|envié|reenvié|mandé|moví|borré|eliminé|guardé|programé|agendé|apunté|anoté|archivé|puse"
    "|cambié|actualicé|cancelé|reservé|acepté|rechacé|respondí|marqué|invité|recordaré|avisaré"
)
_THING_ES = "recordatorio|evento|reunión|cita|tarea|nota|correo|respuesta|invitación|regla"
_DENIED_ES = re.compile(rf"\bno (?:(?:te|se|l[oae]s?) )*(?:he|{_I_DID_ES})\b", re.IGNORECASE)
_SPANISH = (
    rf"\b(?:he {_DONE_ES}|{_I_DID_ES})\b",
    rf"^\W*(?:ya está )?(?:hecho|listo|{_DONE_ES})(?:{_ALONE}| (?:al?|en) (?:tu|su|calendario|la lista)\b)",
    rf"^\W*(?:(?:el|la|tu|su) )?(?:{_THING_ES}) (?:ya )?(?:está |queda |ha sido |se ha )?{_DONE_ES}\b(?! por)",
)

_DONE_RU = (
    "(?:добавлен|создан|отправлен|переслан|перенес[её]н|удал[её]н|сохран[её]н|поставлен|установлен|записан|отмен[её]н"
    "|измен[её]н|обновл[её]н|запланирован|заархивирован|принят|отклон[её]н|отмечен)[аоы]?"
)
_I_DID_RU = (
    "(?:добавил|создал|отправил|переслал|перен[её]сл?|удалил|сохранил|поставил|установил|записал|отменил|изменил"
    "|обновил|запланировал|заархивировал|отклонил|отметил|ответил|пригласил|вн[её]сл?)а?"
)
_THING_RU = "напоминание|событие|встреча|задача|заметка|письмо|ответ|приглашение|правило"
_RUSSIAN = (
    rf"(?:^\W*(?:(?:хорошо|ок|да), )?|\bя )(?:(?:уже|только что|также|его|е[её]|их|это|вам|тебе) )*{_I_DID_RU}\b",
    r"(?<!не )\bнапомню (?:вам|тебе|в|через|завтра|сегодня|об?|за)\b",
    rf"^\W*(?:готово|сделано|{_DONE_RU})(?:{_ALONE}| в\b)",
    rf"^\W*(?:ваш[ае]? )?(?:{_THING_RU}) +(?:уже )?{_DONE_RU}\b",
)

_FRENCH = (
    rf"^\W*c['’]est fait{_ALONE}",
    r"\bj['’]ai (?:ajouté|créé|envoyé|déplacé|supprimé|enregistré|programmé|archivé)\b",
)

_CLAIM = re.compile("|".join([*_ENGLISH, *_GERMAN, *_SPANISH, *_RUSSIAN, *_FRENCH]), re.IGNORECASE | re.MULTILINE)


def claims_a_write(answer: str) -> bool:
    own_words = _DENIED_ES.sub("no", _QUOTED.sub(" ", answer))
    return _CLAIM.search(own_words) is not None
