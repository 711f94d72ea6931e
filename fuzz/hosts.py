"""Any text, as a script or a page, is read with true places; an edit changes one job or fails."""

from textwrap import indent

from mpikit.model.edit import Change
from mpikit.model.fields import leaves, same
from mpikit.sources import read_again, read_sources, rewrite_sources
from mpikit.text import UnreadableError, decode_text
from mpikit.text.errors import EditError
from tests.support.manifests import JOB

WORDS = [
    *("<<EOF", "<<-'EOF'", "\nEOF\n", "\n\tEOF\n", "<<<", "$(", "$((", "${", "$N", "\\\n", "\\$"),
    *("```\n", "~~~\n", "> ", "- ", "...", "$ ", "{{", "}}", "__N__", "@N_1@", "\r\n", "⟦", "¦⟧"),
    *("# ...", ": __n__", ": <a, b>", ": %(n)d", "@@N@@", '"${a:-"'),
]
_ADDED = {"added": "a $b `c` \\"}


def seeds():
    job = JOB.replace("4", "$(a \\\n b)") + "      note: |\n        \\$HOME \\\n          `a`\n"
    script, tabbed = f"cat <<EOF | kubectl apply -f -\n{job}EOF\n", indent(JOB, "\t")
    texts = [
        script,
        f"a=\"$(cat <<-'EOF'\n{tabbed}EOF\n)\"\n",
        "1. Run:\n\n" + indent(f"```sh\n{script}```\n", "   "),
        indent(f"```yaml\n{JOB.replace('train', '<name>')}```\n", "> "),
        f"```\nkind: ConfigMap\ndata:\n  a: |\n{indent(JOB, '    ')}    ...\n```\n{JOB}",
    ]
    return [text.encode() for text in texts]


def check(data):
    for name in ("a.sh", "a.md"):
        try:
            file = read_sources(decode_text(name, data))
        except UnreadableError:
            return
        lines = file.content.normalised().replace("\r", "\n").split("\n")
        assert all(1 <= each.line <= len(lines) for each in file.skipped)
        for job in file.sources:
            for path, _ in leaves(job.manifest):
                location = job.locate(path)
                assert location.source_line == lines[location.span.line - 1]
        if file.sources and not any(job.variants for job in file.sources):
            _check_edit(file)


def _check_edit(file):
    first, *others = file.sources
    try:
        text = rewrite_sources(file, [(first, Change({**first.manifest, **_ADDED}))])
    except EditError:
        return
    wanted = [{**first.manifest, **_ADDED}, *(job.manifest for job in others)]
    assert same([job.manifest for job in read_again(file, text).sources], wanted)
