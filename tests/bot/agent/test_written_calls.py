from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.agent.models.written_calls import DraftFilter, has_written_call

TOOLS = ["reminder_create", "remember", "pending"]
CALLS = [
    '<tool_call>\n{"name": "reminder_create", "arguments": {"text": "tea"}}\n</tool_call>',
    '```json\n{"arguments": {"text": "tea"}, "name": "reminder_create"}\n```',
    '{"name": "set_alarm", "parameters": {"text": "tea"}}',
    '[TOOL_CALLS]reminder_create[ARGS]{"text": "tea"}',
    "<function=reminder_create><parameter=text>tea</parameter></function>",
    "<｜tool▁calls▁begin｜>tea",
    '[reminder_create(text="tea", in_minutes=5)]',
    'remember(fact="tea")',
    'remember {"fact": "tea"}',
    '{"remember": {"fact": "tea"}}',
    "reminder_create text=tea",
    "reminder_create\n- text: tea",
    'reminder_create\nAction Input: {"text": "tea"}',
]


@given(st.sampled_from(CALLS), st.lists(st.integers(0, 90)))
def test_no_part_of_a_call_is_drafted_however_it_is_split(written, cuts):
    text = f"I will do so. {written}"
    shown = []
    draft = DraftFilter(shown.append, TOOLS)
    edges = [0, *sorted(cuts), len(text)]
    for start, end in pairwise(edges):
        draft.add(text[start:end])
    assert has_written_call(text, TOOLS) and "".join(shown) == "I will do so. "


@pytest.mark.parametrize(
    "answer",
    [
        "Two cards are pending (see above), and remember: bring {x} and <b>.",
        'The file has {"name": "Ann", "age": 3}.',
        "I would use reminder_create for that. Shall I?",
        "**Pending:**\n- [the form](https://example.org/a_b?c=d)",
        "Write to Ann <function@example.org>.",
    ],
)
def test_ordinary_answer_is_no_call(answer):
    assert not has_written_call(answer, TOOLS)
