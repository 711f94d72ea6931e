import re
from pathlib import Path

from tests.integrations.recipes import PAGE, all_recipes


def test_every_recipe_has_a_test():
    sources = "".join(file.read_text("utf-8") for file in Path(__file__).parent.glob("test_*.py"))
    assert [heading for heading in all_recipes() if f'"{heading}"' not in sources] == []


def test_links_lead_to_files():
    targets = re.findall(r"\]\(([^)#]+)", PAGE.read_text(encoding="utf-8"))
    assert targets
    assert [target for target in targets if not (PAGE.parent / target).exists()] == []
