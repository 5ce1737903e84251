"""Gmail's search language, with enough of its operators to show when text has become one."""

import re

_TOKEN = re.compile(r'-?[({]|[)}]|-?(?:\w+:)?"[^"]*"|[^\s(){}"]+|"')
_PLACES = {"drafts": "DRAFT", "chats": "CHAT"}


def _holds(text, phrase):
    """Whole words in order, whatever their case and the punctuation between them. CJK has no word ends."""
    words = re.findall(r"\w+", phrase.casefold())
    end = "" if re.search(r"[\u2e80-\ud7ff]", phrase) else r"\b"
    return bool(words and re.search(end + r"\W+".join(words) + end, text.casefold()))


def _term(token):
    found = re.fullmatch(r"(\w+):(.+)", token)
    operator, value = (found[1].lower(), found[2].strip('"')) if found else (None, token)
    if operator in ("after", "before", "larger"):
        assert value.isdecimal(), "a date in q means Pacific midnight"
    tests = {
        "from": lambda mail: _holds(mail.header("From"), value),
        "to": lambda mail: any(_holds(mail.header(name), value) for name in ("To", "Cc", "Bcc")),
        "subject": lambda mail: _holds(mail.header("Subject"), value),
        "after": lambda mail: mail.at > int(value),
        "before": lambda mail: mail.at < int(value),
        "larger": lambda mail: len(mail.raw) > int(value),
        "has": lambda mail: value == "attachment" and b"filename" in mail.raw,
        "in": lambda mail: value == "anywhere" or _PLACES.get(value, value.upper()) in mail.labels,
    }
    return tests.get({"is": "in", "label": "in"}.get(operator, operator)) or (lambda mail: _holds(mail.text, token))


def _one(tokens):
    token = tokens.pop(0)
    assert token != '"', "a quote that is never closed"
    assert token not in ")}", "a bracket that was never opened"
    if token.startswith("-") and len(token) > 1:
        tokens.insert(0, token[1:])
        negated = _one(tokens)
        return lambda mail: not negated(mail)
    if token in "({":
        return _group(tokens, {"(": ")", "{": "}"}[token])
    return _term(token)


def _group(tokens, closing):
    choices = []
    while tokens and tokens[0] != closing:
        if tokens[0] == "AND":
            tokens.pop(0)
        elif tokens[0] in ("OR", "|") and choices and tokens[1:]:
            tokens.pop(0)
            choices[-1].append(_one(tokens))
        else:
            choices.append([_one(tokens)])
    assert closing is None or (tokens and tokens.pop(0)), "a bracket that is never closed"
    combine = any if closing == "}" else all
    return lambda mail: combine(any(test(mail) for test in choice) for choice in choices)


def matcher(q):
    """A test of one stored mail."""
    return _group(_TOKEN.findall(re.sub("[“”]", '"', q)), None)
