"""Any template is read, with each finding on a line of it; a migration is refused or settles."""

from random import Random

from mpikit.model.settings import Settings
from mpikit.model.shape import Shape
from mpikit.operations.checking import check_file
from mpikit.operations.configuration import Configuration
from mpikit.operations.migrate import Order, migrate_file
from mpikit.sources import read_sources
from mpikit.text import UnreadableError, decode_text
from tests.text.templates.generating import Writer

WORDS = (
    *("{{", "}}", "{{- ", " -}}", "{{/* a */}}", "{{ .Values.a }}", '{{ include "a" . }}'),
    *("{{ if .a }}", "{{- else }}", "{{- else if .b }}", "{{ end }}", "{{- with .a }}"),
    *("{{ range $k, $v := .a }}", '{{ define "a" }}', "{{ $a := 1 }}", " | nindent 4", " | quote"),
    *("{%", "%}", "{%-", "-%}", "{# a #}", "{% if a %}", "{% elif b %}", "{% endif %}"),
    *("{% for a in b %}", "{% endfor %}", "{% raw %}", "{% endraw %}", "{% set a = 1 %}"),
    *("{a}", "{a!r:>3}", "\n${A}\n", "\n---\n", "# mpikit: ignore[unknown-field]", "\r\n"),
)
_CONFIGURATION = Configuration(Settings(units_per_node=8))


def seeds():
    return [
        Writer(language, Random(seed)).job(version).encode()
        for language in ("helm", "jinja")
        for seed, version in enumerate(("v1alpha1", "v1alpha1", "v1alpha2", "v1", "v2beta1"))
    ]


def mutate(data, random):
    """Most bytes that change break the YAML; whole lines reach further."""
    lines = data.split(b"\n")
    at, other = random.randrange(len(lines)), random.randrange(len(lines))
    word, column = random.choice(WORDS).encode(), random.randint(0, len(lines[at]))
    lines[at : at + 1] = random.choice(
        [
            [],
            [lines[other], lines[at]],
            [b" " * random.randrange(12) + word, lines[at]],
            [lines[at][:column] + word + lines[at][column:]],
            [lines[at].replace(b" }}", b" -}}").replace(b" %}", b" -%}")],
            [lines[at] + b" " + lines[other].strip()],
        ]
    )
    return b"\n".join(lines)


def check(data):
    try:
        content = decode_text("job.yaml", data)
    except UnreadableError:
        return
    file = read_sources(content)
    lines = content.normalised().replace("\r", "\n").split("\n")
    for finding in check_file(file, _CONFIGURATION).findings:
        assert 1 <= finding.location.span.line <= len(lines)
        assert "⟦" not in finding.message + finding.hint or "⟦" in content.text
    _, edit = migrate_file(file, _CONFIGURATION, Order(Shape.V2BETA1))
    if edit:
        assert "⟦" not in edit.text or "⟦" in content.text
        again = read_sources(content._replace(text=edit.text))
        assert len(again.sources) == len(file.sources)
        assert migrate_file(again, _CONFIGURATION, Order(Shape.V2BETA1))[1] is None
