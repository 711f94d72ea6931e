import string

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from mpikit.reporting.escaping import markdown, printable
from tests.reporting.samples import AWKWARD_TEXT


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("a\r\nb", r"a\r\nb"),
        ("\x1b[31m\x9b", r"\x1b[31m\x9b"),
        ("\u202egpj.yaml", r"\u202egpj.yaml"),
        ("\udcff", r"\udcff"),
        ("訓練\u3000é\\n", "訓練\u3000é\\n"),
    ],
)
def test_printable(text, shown):
    assert printable(text) == shown


@given(st.text(string.printable))
@example(AWKWARD_TEXT)
@example("`a` *b* _c_ ~~d~~ ![e](f) <g> &amp; h|i \\|")
def test_markdown_stays_text_in_a_table(text):
    page = f"| name |\n|---|\n| ({markdown(text)}) |"
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(page)
    _, cell = (token for token in tokens if token.type == "inline")
    assert [(part.type, part.content) for part in cell.children] == [
        ("text", f"({printable(text)})")
    ]
