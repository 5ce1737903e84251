"""How set-up asks, in a terminal or from a pipe, and how it checks an answer before saving it."""

import asyncio
import os
import select
import sys
import termios
import tty
from collections.abc import Callable, Coroutine, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from bot.settings import Settings, load_settings, save
from tools.core.errors import Failure, StartError
from tools.core.text.clean import fold
from tools.core.text.i18n import ptr, tr
from tools.core.text.typed import is_one_of

# In seconds. The lines of one paste come closer together than this.
PASTE_GAP = 0.2

Check = Callable[[Settings], Coroutine[Any, Any, str]]


@dataclass(frozen=True)
class Question:
    setting: str
    text: str
    hidden: bool = False
    # From what was typed to the setting's value.
    cleaned: Callable[[str], str] = str
    # For an answer that can have several lines. A pipe has no pause to show where it ends, so this says.
    goes_on: Callable[[str], bool] | None = None


class Unanswered(StartError):
    """The input has ended."""


def is_terminal() -> bool:
    return sys.stdin.isatty()


def section(text: str) -> None:
    print(f"\n{text}")


def ask(question: Question) -> str:
    """An empty answer skips the question."""
    try:
        typed = _read(question).strip().strip("'\"")
    except EOFError:
        sentence = tr(
            "{setting} was not answered: run “secretary setup” in a terminal, or put it in .env.",
            setting=question.setting,
        )
        raise Unanswered(sentence) from None
    if not typed:
        return ""
    return question.cleaned(typed)


def _read(question: Question) -> str:
    if is_terminal() and question.hidden:
        return _read_paste(tr("{question} (hidden)", question=question.text), hidden=True)
    if is_terminal() and question.goes_on:
        return _read_paste(question.text, hidden=False)
    typed = input(f"{question.text}: ")
    while question.goes_on and question.goes_on(typed):
        typed += f"\n{input()}"
    return typed


def _read_paste(prompt: str, *, hidden: bool) -> str:
    """All lines that arrive together. `getpass` would drop all but the first, and `input` would pass them on."""
    terminal = sys.stdin.fileno()
    before = termios.tcgetattr(terminal)
    mode = termios.tcgetattr(terminal)
    if hidden:
        mode[tty.LFLAG] &= ~termios.ECHO
    try:
        termios.tcsetattr(terminal, termios.TCSAFLUSH, mode)
        print(f"{prompt}: ", end="", flush=True)
        typed = _some_input(terminal)
        # The first line could be edited. The last may lack its end, and only this mode shows that it is there.
        mode[tty.LFLAG] &= ~termios.ICANON
        mode[tty.CC][termios.VMIN] = 1
        termios.tcsetattr(terminal, termios.TCSANOW, mode)
        while not typed.endswith(b"\n") or select.select([terminal], [], [], PASTE_GAP)[0]:
            typed += _some_input(terminal)
    finally:
        termios.tcsetattr(terminal, termios.TCSAFLUSH, before)
        if hidden:
            print()
    return typed.decode(errors="replace")


def _some_input(terminal: int) -> bytes:
    if chunk := os.read(terminal, 4096):
        return chunk
    raise EOFError


def agrees(question: str) -> bool:
    """Nothing is missing after a no, so a set-up with nobody to answer goes on."""
    # Translators: every way to type this answer, with commas between. English ones are always understood too.
    yes = ptr("typed answer", "y, yes")
    # Translators: every way to type this answer, with commas between.
    no = ptr("typed answer", "n, no")
    with suppress(EOFError):
        while True:
            # Translators: the first letters of yes and no. The capital one is what Enter means.
            typed = fold(input(tr("{question} [y/N]: ", question=question)).strip(" \t\r.!"))
            if is_one_of(typed, yes):
                return True
            if not typed or is_one_of(typed, no) or not is_terminal():
                return False
            print(tr("Answer yes or no."))
    return False


def say_failed(reason: str) -> None:
    print(tr("That did not work."), reason)


def tried(check: Check, answers: Mapping[str, str]) -> Failure | StartError | None:
    """Says how the check went with these answers, and returns what was wrong."""
    try:
        print(asyncio.run(check(load_settings(**{name.lower(): value for name, value in answers.items()}))))
    except Failure as failure:
        say_failed(failure.with_advice)
        return failure
    except StartError as error:
        say_failed(str(error))
        return error
    return None


def save_if_it_works(check: Check, answers: Mapping[str, str]) -> bool:
    if tried(check, answers):
        return False
    save(answers)
    return True


def ask_all(questions: Sequence[Question]) -> dict[str, str] | None:
    """None as soon as one is skipped."""
    answers = {}
    for question in questions:
        answers[question.setting] = ask(question)
        if not answers[question.setting]:
            return None
    return answers


def ask_checked(questions: Sequence[Question], check: Check, given: Mapping[str, str] | None = None) -> None:
    """Until the answers work or one is skipped."""
    while answers := ask_all(questions):
        if save_if_it_works(check, {**(given or {}), **answers}):
            return
