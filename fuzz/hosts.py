"""Any text, as a script or a page, is read with true places; an edit changes one job or fails."""

from mpikit.model.edit import Change
from mpikit.model.fields import leaves, same
from mpikit.sources import read_again, read_sources, rewrite_sources
from mpikit.text import UnreadableError, decode_text
from mpikit.text.errors import EditError
from tests.support.manifests import JOB, indented

WORDS = [
    *("<<EOF", "<<-'EOF'", "\nEOF\n", "\n\tEOF\n", "<<<", "$(", "$((", "${", "$N", "\\\n", "\\$"),
    *("```\n", "~~~\n", "> ", "- ", "...", "$ ", "{{", "}}", "__N__", "@N_1@", "\r\n", "⟦", "¦⟧"),
]
_ADDED = {"added": "a $b `c` \\"}


def seeds():
    job = JOB.replace("4", "$(a \\\n b)") + "      note: |\n        \\$HOME \\\n          `a`\n"
    texts = [
        f"cat <<EOF | kubectl apply -f -\n{job}EOF\n",
        f"a=\"$(cat <<-'EOF'\n{indented(JOB, 1).replace(chr(10) + ' ', chr(10) + chr(9))}EOF\n)\"\n",
        f"1. Run:\n\n   ```sh\n{indented(f'cat <<EOF{chr(10)}{job}EOF', 3)}\n   ```\n",
        f"> ```yaml\n> {JOB.replace('train', '<name>').replace(chr(10), chr(10) + '> ')}```\n",
        f"```\nkind: ConfigMap\ndata:\n  a: |\n{indented(JOB, 4)}    ...\n```\n{JOB}",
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
