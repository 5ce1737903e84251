"""Tool calls that a model wrote into its text, as weak models and servers without a tool parser do."""

import re
from collections.abc import Callable, Sequence

_MARKUP = (
    r"<[|｜]?(?:tool[_▁ ]?(?:call|use|code)|function(?:[=>]|_calls?\b|\s+name)|invoke\s|python_tag|DSML)"
    r"|\[TOOL_(?:CALLS|REQUEST)\]|```tool|\bto=functions\."
    # Also of a tool that it made up.
    r"""|["'](?:name|tool|function)["']\s*:\s*["'][\w.]+["']\s*,\s*["'](?:arguments|parameters|args|input)["']\s*:"""
)
_QUOTATION = re.compile(r"```.*?```|`[^`\n]+`|[“„«][^“”»\n]{1,1000}[”“»]|^>[^\n]*", re.DOTALL | re.MULTILINE)
_LAST_WORD = re.compile(r"\b(\w+)[\s*:]*\Z")


def has_written_call(text: str, tools: Sequence[str]) -> bool:
    name = "|".join(map(re.escape, tools))
    # Some names are ordinary words, as in "2 pending (see above)". Those with an underscore never are.
    coined = "|".join(re.escape(each) for each in tools if "_" in each) or "(?!)"
    forms = (
        _MARKUP,
        rf"""["'](?:name|tool|tool_name|function|action)["']\s*:\s*["'](?:functions\.)?(?:{name})["']""",
        rf"""\b(?:{name})(?:\(\s*(?:\w+\s*[=:]|["'{{)])|["'`*:\s]{{0,6}}\{{)|<(?:{name})[\s/>]""",
        rf"""\b(?:{coined})\b(?:\(|[^.]{{0,40}}?(?:\{{|\w=|\n[\s*-]{{0,8}}[a-z_]+[*]{{0,2}}:))""",
    )
    return re.search("|".join(forms), text) is not None


def without_quotations(text: str, heard: str) -> str:
    """An answer without what it marks as a quotation and has really heard. One that only quotes stays as it is."""
    known = _letters(heard)
    rest = _QUOTATION.sub(lambda found: " " if _letters(found[0]) in known else found[0], text)
    return rest if _letters(rest) else text


def _letters(text: str) -> str:
    """A quotation may be spaced anew, and a block of code may name its language."""
    return re.sub(r"```\w*\n|\W", "", text)


class DraftFilter:
    """Passes a streaming answer on up to where a call might begin. The rest is only shown once it is whole."""

    def __init__(self, on_text: Callable[[str], None], tools: Sequence[str]) -> None:
        self._on_text = on_text
        self._tools = tools
        name = "|".join(map(re.escape, tools))
        self._suspect = re.compile(rf"[<{{\[`]|\b(?:to=|[a-z]+_|(?:{name})[\s*:]*[({{])")
        self._held = ""
        self._stopped = False

    def add(self, text: str) -> None:
        if self._stopped:
            return
        text = self._held + text
        end = len(text)
        if suspect := self._suspect.search(text):
            self._stopped = True
            end = suspect.start()
        elif (word := _LAST_WORD.search(text)) and any(name.startswith(word[1]) for name in self._tools):
            end = word.start()
        self._held = text[end:]
        if end:
            self._on_text(text[:end])
