"""The names of lists, and which list a typed name or a person means. Pure rules."""

import re
from collections.abc import Sequence

from tools.core.errors import invalid
from tools.core.text.clean import fold, one_line
from tools.core.text.i18n import ptr, tr
from tools.core.text.typed import any_of, flat, is_one_of, local_forms

LONGEST_NAME = 60

# "My shopping list" is Shopping, and "Meera's agenda" is Meera.
_AROUND = re.compile(r"^(?:my|the)\s+|(?:['’]s)?\s+(?:list|agenda)$", re.IGNORECASE)


def _bare(typed: str) -> str:
    return _AROUND.sub("", one_line(typed).strip("\"'“”#: "))


def tidied(typed: str) -> str:
    name = _bare(typed)
    if not 0 < len(name) <= LONGEST_NAME:
        raise invalid(tr("A list needs a name of up to {most} characters.", most=LONGEST_NAME))
    return name[0].upper() + name[1:]


def key(name: str) -> str:
    """The same however it is typed. A name with no letters, such as an emoji, stands for itself."""
    # Translators: typed before or after a list's name, as in "my shopping list". List the forms, with commas.
    around = any_of(local_forms(ptr("typed", "my, the, list, list of")))
    core = re.sub(rf"^(?:{around}\s+)+|[\s-]{around}$", "", flat(_bare(name)))
    # Translators: list all names and forms by which people call their shopping list, with commas between them.
    if is_one_of(core, ptr("typed", "shopping")):
        return "shopping"
    return " ".join(re.findall(r"\w+", fold(core))) or name


def as_known(name: str, known: Sequence[str]) -> str:
    return next((each for each in known if key(each) == key(name)), name)


def meant(typed: str, known: Sequence[str]) -> list[str]:
    """The list of that name, or else those of that person, or else those that begin so."""
    exact = [each for each in known if key(each) == key(typed)]
    return exact or of_people([typed], known) or [each for each in known if key(each).startswith(key(typed))]


def of_people(people: Sequence[str], known: Sequence[str]) -> list[str]:
    """Meera is the list of any Meera, and Meera Iyer is not that of Meera Patel."""
    named = [words for words in map(_words, people) if words]
    return [name for name in known if any(_is_same_person(_words(name), person) for person in named)]


def _words(person: str) -> list[str]:
    """First name first, also for "Iyer, Meera". A double first name is one word."""
    last, _, first = fold(_bare(person)).partition(",")
    return re.findall(r"\w[\w'’-]*", f"{first} {last}")


def _is_same_person(one: list[str], other: list[str]) -> bool:
    if one[:1] != other[:1]:
        return False
    return len(one) == 1 or len(other) == 1 or one[-1] == other[-1]
