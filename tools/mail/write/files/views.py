"""How a card shows its files, what it warns of, and the buttons that open them."""

import re
from collections import defaultdict
from collections.abc import Container
from zoneinfo import ZoneInfo

from tools.core.files.protocol import show_size
from tools.core.outbox.message import Action, Button
from tools.core.text.clean import clip, one_line
from tools.core.text.i18n import deferred, in_quotes, ntr, tr
from tools.core.time.times import show_short_date
from tools.mail.write.draft import Checked, Draft, Enclosed, Origin, OriginKind

# More than these share one button.
_FEW = 3
# Translators: said of an attached file, which is searched for keys and login codes.
_UNCHECKED = {Checked.NOT: deferred("not checked"), Checked.PARTLY: deferred("only partly checked")}
_SPEAKS_OF_FILES = re.compile(
    r"\b(?:attach(?:ed|ing|ments?)|I attach|enclosed|enclosing|PFA"
    r"|anbei|anhang|anhängend?|angehängt\w*|beigefügt\w*|beiliegend\w*|in der Anlage"
    r"|adjunt\w+|ci-joint\w*|pièces? jointes?|вложени\w+|прикреп\w+|прилага\w+|прикладыва\w+)\b",
    re.IGNORECASE,
)


class OpenFiles(Action):
    action = "mail.open_files"
    files: list[Enclosed]


def row(file: Enclosed, zone: ZoneInfo) -> str:
    facts = [f"📎 {file.name} ({show_size(file.size)})"]
    if origin := file.origin:
        if origin.checked in _UNCHECKED:
            facts.append(tr(_UNCHECKED[origin.checked]))
        if origin.has_blanks:
            # Translators: said of an attached file in which a possible login code is blanked out.
            facts.append(tr("with a blank"))
        facts.append(_source(origin, zone))
    return " · ".join(facts)


def _source(origin: Origin, zone: ZoneInfo) -> str:
    if origin.kind == OriginKind.NOTE or origin.at is None:
        return tr("your note, as it is now")
    day = show_short_date(origin.at.astimezone(zone))
    if origin.kind == OriginKind.OWNER:
        source = tr("you sent it to me on {day}", day=day)
    elif origin.sender:
        source = tr("from {sender}, {day}", sender=origin.sender, day=day)
    else:
        source = tr("from your mail of {day}", day=day)
    if title := one_line(origin.title, 40):
        return f"{source}: {in_quotes(title)}"
    return source


def warnings(draft: Draft, own: Container[str]) -> list[str]:
    if not draft.files:
        if _SPEAKS_OF_FILES.search(draft.written):
            return [tr("It speaks of an attachment, and has none. To add one, reply to this card with the file.")]
        return []
    # By the files that they never had.
    strangers = defaultdict(list)
    for address in draft.recipients:
        if address not in own:
            new = tuple(file for file in draft.files if file.origin and address not in file.origin.had_by)
            strangers[new].append(address)
    return [_never_had(people, files, draft) for files, people in strangers.items() if files]


def _never_had(addresses: list[str], files: tuple[Enclosed, ...], draft: Draft) -> str:
    people = ", ".join(addresses)
    if len(files) > 1 and files == draft.files:
        return tr("As far as I know, {people} never had these files.", people=people)
    names = ", ".join(file.name for file in files)
    # Translators: {people} are one or more addresses, and {files} the names of files.
    return tr("As far as I know, {people} never had {files}.", people=people, files=names)


def buttons(draft: Draft) -> list[Button]:
    """For the files that a model chose."""
    chosen = [file for file in draft.files if file.origin]
    by_label = {f"📎 {clip(file.name, 30)}": file for file in chosen}
    if len(by_label) == len(chosen) <= _FEW:
        return [OpenFiles(files=[file]).button(label) for label, file in by_label.items()]
    return [OpenFiles(files=chosen).button(ntr("📎 Open {n} file", "📎 Open {n} files", len(chosen)))]
