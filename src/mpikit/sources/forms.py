"""What kind of text a file holds, by its name or else by how it opens."""

import os
import re
from enum import Enum, auto

_PLAIN = (".yaml", ".yml", ".json")
_TEMPLATE = (".gotmpl", ".j2", ".jinja", ".jinja2", ".template", "-template", ".tmpl", ".tpl")
_MANIFEST = (
    *_PLAIN,
    *(base + ending for base in (".yaml", ".yml") for ending in _TEMPLATE),
    "kustomization",
)
_SCRIPT = (".sh", ".bash", ".bats", ".ksh", ".zsh", ".sbatch", ".slurm")
_PAGE = (".md", ".markdown", ".mdx")
_PROGRAM = (".cue", ".ipynb", ".jsonnet", ".libsonnet")
"""These may open as a manifest does."""
_SHEBANG = r"#![^\n]*\b(?:a|ba|da|k|z)?sh\b"
_PREAMBLE = r"(?:\s++|#[^\r\n]*+|---|⟦[^⟧]*+⟧\n|\{[{%#](?s:.{0,2000}?)[}%#]\})*+"
_OBJECT = r"""(?i:\{?\s*+["']?(?:apiVersion|kind|metadata|spec|items)["']? *:)"""
_ANY_YAML = r"""(?:- +)*+(?:["']?[\w./⟦-][^\s:]{0,200}+:(?!\S)|[{\[]\s*+["{])"""


class Form(Enum):
    MANIFESTS = auto()
    """YAML, JSON, or a template of either."""
    SCRIPT = auto()
    PAGE = auto()
    OTHER = auto()


def is_named_like_manifests(name: str) -> bool:
    return name.lower().endswith(_MANIFEST)


def is_named_like_plain_data(name: str) -> bool:
    return name.lower().endswith(_PLAIN)


def form_of_file(name: str, text: str) -> Form:
    if is_named_like_manifests(name):
        return Form.MANIFESTS
    return _host_form(name, text) or (Form.MANIFESTS if _opens(_OBJECT, text) else Form.OTHER)


def form_of_passage(key: str, text: str) -> Form:
    """Text in a fence or under a `key` is YAML or commands, and seldom says which."""
    is_yaml = _opens(_ANY_YAML, text) or (is_named_like_manifests(key) and "<<" not in text)
    return _host_form(key, text) or (Form.MANIFESTS if is_yaml else Form.SCRIPT)


def _host_form(name: str, text: str) -> Form | None:
    stem, ending = os.path.splitext(name.lower())
    if ending in _TEMPLATE:
        ending = os.path.splitext(stem)[1]
    if ending in _PROGRAM:
        return Form.OTHER
    if ending in _SCRIPT or (text.startswith("#!") and re.match(_SHEBANG, text)):
        return Form.SCRIPT
    return Form.PAGE if ending in _PAGE else None


def _opens(pattern: str, text: str) -> bool:
    return re.match(_PREAMBLE + pattern, text) is not None
