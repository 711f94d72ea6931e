"""The comment that tells an editor which schema a document has."""

import re

from mpikit.model.shape import Shape

_HEADER = re.compile(r"(?:[ \t]*(?:#.*|---.*|\r)?\n)*")
_MODELINE = re.compile(
    r"(?m)^[ \t]*#[ \t]+(?:yaml-language-server[ \t]*:.*?\$schema=|\$schema:[ \t]*)"
    r"(?:\S*[/\\])?(?P<kind>(?i:mpijob)[-_.\w]*?[-_.])?(?P<name>v\d[-\w]*)(?=\.json\b)"
)


def with_modeline_for(text: str, old: Shape, new: Shape) -> str:
    """Point a modeline above the document at the new schema, if it names the old one.

    mpikit's own files are named by shape (`v1.json`), and catalogues' by kind and version
    (`mpijob_v1.json`).
    """
    header = _HEADER.match(text)
    match = _MODELINE.search(text, 0, header.end() if header else 0)
    if match is None or match["name"] not in (old.value, old.version):
        return text
    name = new.version if match["kind"] else new.value
    return text[: match.start("name")] + name + text[match.end("name") :]
