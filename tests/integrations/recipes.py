"""The code blocks of docs/recipes.md, by heading."""

from collections import defaultdict
from functools import cache
from itertools import pairwise

from markdown_it import MarkdownIt

from tests.support.shared import ROOT

PAGE = ROOT / "docs" / "recipes.md"


@cache
def all_recipes():
    recipes, heading = defaultdict(list), None
    tokens = MarkdownIt().parse(PAGE.read_text(encoding="utf-8"))
    for previous, token in pairwise(tokens):
        if previous.type == "heading_open":
            heading = token.content
        elif token.type == "fence":
            recipes[heading].append((token.info, token.content))
    return dict(recipes)


def recipe(heading, language):
    """Return the text of each block in `language` under `heading`."""
    return [text for info, text in all_recipes()[heading] if info == language]
