"""The folded lines of an iCalendar file. It loads no parser."""

import re
from typing import AnyStr

_FOLD = r"(?<![\r\n])[\r\n]++[ \t]"


def unfolded(content: AnyStr) -> AnyStr:
    """Give it the bytes where there is a choice: some programs fold a line in the middle of a character."""
    if isinstance(content, bytes):
        return re.sub(_FOLD.encode(), b"", content)
    return re.sub(_FOLD, "", content)
