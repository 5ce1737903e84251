"""Scripts for the evaluation's cases: a right route, with the slip that makes a wrong one."""

import json
import re
from dataclasses import dataclass

from tests.fakes.anthropic import Step


@dataclass
class Slip:
    """An argument, a call or a step, as the right run has it and as the wrong one does. None leaves it out."""

    right: object
    wrong: object


@dataclass
class Found:
    """A member of the first item, among the tool results so far, that holds these words."""

    words: str
    member: str = "id"


class Newest(Found):
    """The same, from the latest result that has such an item."""


@dataclass
class Listed:
    """The id of the open reminder in the context whose text holds these words."""

    words: str


class Cursor:
    """Where the latest result says to read on."""


def resolved(value, model, wrong):
    match value:
        case Slip():
            return resolved(value.wrong if wrong else value.right, model, wrong)
        case Cursor():
            return model.results[-1]["next_cursor"]
        case Listed():
            return re.search(rf"(r_\w+) <quoted>[^<]*{value.words}", model.heard)[1]
        case Found():
            results = reversed(model.results) if isinstance(value, Newest) else model.results
            items = [item for result in results for item in result.get("items", [result])]
            return next(item for item in items if value.words in json.dumps(item))[value.member]
        case dict():
            members = {name.removesuffix("_"): resolved(each, model, wrong) for name, each in value.items()}
            return {name: each for name, each in members.items() if each is not None}
        case list() | tuple():
            return [each for each in (resolved(each, model, wrong) for each in value) if each is not None]
    return value


def play(model, script, wrong=False):
    """A step is the text of an answer, a call, or a list of calls."""

    def step(planned):
        if isinstance(planned, str):
            return Step(planned)
        return Step(calls=resolved(planned if isinstance(planned, list) else [planned], model, wrong))

    steps = ((each.wrong if wrong else each.right) if isinstance(each, Slip) else each for each in script)
    model.will(*(lambda each=each: step(each) for each in steps if each))


def slips_in_words_alone(script):
    """Whether the wrong run differs from the right one only in its last answer."""
    *steps, answer = script
    in_words = isinstance(answer, Slip) and isinstance(answer.right, str) and isinstance(answer.wrong, str)
    return in_words and "Slip(" not in repr(steps)


def read(tool, **arguments):
    return tool, arguments


def write(tool, **arguments):
    return tool, {"last": True} | arguments
