"""Whole new documents, in the layout that kubectl prints."""

import io
import sys

from ruamel.yaml import YAML
from ruamel.yaml.nodes import ScalarNode
from ruamel.yaml.representer import SafeRepresenter

from mpikit.model.fields import Json
from mpikit.text.editing.quoting import quote_for, suits_a_literal_block


class _Representer(SafeRepresenter):
    """Left to itself ruamel.yaml quotes by YAML 1.2, where `on` is a string. kubectl differs."""

    def ignore_aliases(self, data: Json) -> bool:
        return True

    def represent_text(self, text: str) -> ScalarNode:
        style = "|" if suits_a_literal_block(text) else quote_for(text)
        return self.represent_scalar("tag:yaml.org,2002:str", str(text), style or None)


_Representer.add_representer(str, _Representer.represent_text)
_Representer.add_multi_representer(str, _Representer.represent_text)


def dump_yaml(data: Json) -> str:
    """Return one document, without `---`, that kubectl reads as `data`. Keys keep their order."""
    yaml = YAML(typ="safe", pure=True)
    yaml.Representer = _Representer
    yaml.default_flow_style = False
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.width = sys.maxsize
    text = io.StringIO()
    yaml.dump(data, text)
    return text.getvalue()
