"""Collecting the owner's text from the source, and keeping each language's file in step with it."""

import argparse
import ast
from pathlib import Path

from babel.messages import Catalog, Message
from babel.messages.pofile import read_po, write_po

from tools.core.text.catalogues import FOLDER

ROOT = Path(__file__).parents[1]
# How many of their first arguments are messages, or a message's context.
TRANSLATING = {"tr": 1, "tr_rich": 1, "tr_day": 1, "deferred": 1, "ntr": 2, "ptr": 2}
# A comment that begins so, on the line above a message, is copied into the files.
NOTE = "# Translators: "


def source_files():
    return sorted([*ROOT.glob("bot/**/*.py"), *ROOT.glob("tools/**/*.py")])


def messages_in(path):
    """Babel's own extractor reads tokens, and stumbles on a call or an f-string among a message's values."""
    source = path.read_text(encoding="utf-8")
    lines = source.split("\n")
    calls = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call)]
    for call in sorted(calls, key=lambda call: (call.lineno, call.col_offset)):
        name = getattr(call.func, "id", None)
        if name not in TRANSLATING or not isinstance(call.args[0], ast.Constant):
            continue
        texts = [argument.value for argument in call.args[: TRANSLATING[name]]]
        _, _, note = lines[call.lineno - 2].partition(NOTE)
        yield Message(
            tuple(texts) if name == "ntr" else texts[-1],
            context=texts[0] if name == "ptr" else None,
            locations=[(str(path.relative_to(ROOT)), call.lineno)],
            auto_comments=[note] if note else [],
        )


def template():
    """Every message, in the order of the source."""
    catalogue = Catalog()
    for path in source_files():
        for message in messages_in(path):
            catalogue[message.id] = message
    return catalogue


def read(path):
    with path.open("rb") as file:
        return read_po(file)


def entries(catalogue):
    """By context and English, without the header."""
    return {(message.context, message.id): message for message in catalogue if message.id}


def forms(message):
    if message.pluralizable:
        return list(message.string)
    return [message.string]


def is_translated(message):
    return all(forms(message)) and not message.fuzzy


def in_step(catalogue, source):
    """With the source's messages in its order. One whose English has changed is to be translated again."""
    known = entries(catalogue)
    for context, english in known:
        catalogue.delete(english, context)
    for key, wanted in entries(source).items():
        message = Message(wanted.id, "", auto_comments=wanted.auto_comments, context=wanted.context)
        if message.pluralizable:
            message.string = ("",) * catalogue.num_plurals
        if key in known and not known[key].fuzzy:
            message.string = known[key].string
        message.flags.clear()
        catalogue[message.id] = message
    return catalogue


def write(path, catalogue):
    with path.open("wb") as file:
        write_po(file, catalogue, width=0, no_location=True, ignore_obsolete=True)


def main():
    parser = argparse.ArgumentParser(prog="scripts/messages")
    parser.add_argument("code", nargs="?", help="a language to add, like fr")
    code = parser.parse_args().code
    catalogues = {path: read(path) for path in sorted(FOLDER.glob("*.po"))}
    if code:
        catalogues.setdefault(FOLDER / f"{code}.po", Catalog(code, project="secretary", header_comment="", fuzzy=False))
    source = template()
    for path, catalogue in catalogues.items():
        write(path, in_step(catalogue, source))
        missing = sum(not is_translated(message) for message in entries(catalogue).values())
        print(f"{path.relative_to(ROOT)}: {missing} of {len(source)} messages to translate")


if __name__ == "__main__":
    main()
