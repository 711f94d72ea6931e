"""Telling comments from a `#` inside a string."""

import re
from collections.abc import Iterator

import yaml

from mpikit.text.libyaml import Parser
from mpikit.text.masking import mask
from mpikit.text.positions import end_of_line


def find_comments(text: str) -> Iterator[tuple[int, int, bool]]:
    """Yield each comment's start, its end, and whether it has the line to itself."""
    comment = re.compile(r"#[^\n\r]*")
    lines = text.replace("\r", "\n")
    position = 0
    for start, end in _scalars(text):
        for match in comment.finditer(text, position, start):
            before = text[lines.rfind("\n", 0, match.start()) + 1 : match.start()]
            yield match.start(), match.end(), not before.strip()
        position = end


def _scalars(text: str) -> Iterator[tuple[int, int]]:
    try:
        for token in iter(Parser(mask(text)).get_token, None):
            if isinstance(token, yaml.ScalarToken):
                start = token.start_mark.index
                if token.style in ("|", ">"):  # The header's line may end in a comment.
                    start = end_of_line(text, start)
                yield start, token.end_mark.index
    except yaml.YAMLError:  # JSON that is not YAML has no comments.
        return
    yield len(text), len(text)
