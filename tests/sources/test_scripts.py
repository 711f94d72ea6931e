"""Here-documents, held to what bash makes of them."""

import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mpikit.model.context import Part
from mpikit.model.fields import value_at
from mpikit.model.placeholder import as_written, has_hole
from mpikit.sources import read_sources
from mpikit.sources.hosts.scripts import here_documents
from mpikit.sources.respelling import Respelling
from mpikit.text import TextFile, limits
from tests.support.manifests import JOB, REPLICAS, pointed_at


def read(script, name="submit.sh"):
    return read_sources(TextFile(name, script))


def bash(script):
    return subprocess.run(["bash", "-c", script], capture_output=True, text=True).stdout


@pytest.mark.parametrize(
    "script",
    [
        "cat <<EOF\n{}EOF\n",
        "cat << 'THE END' | cat\n{}THE END\n",
        'cat <<"EOF" # it\'s here\n{}EOF',
        "cat <<\\EOF |\n{}EOF\ncat\n",
        'job="$(cat <<EOF\n{}EOF\n)"; echo "$job"',
        'job=$(cat <<EOF\n{}EOF); echo "$job"',
        ': "${{a:-"it\'s"}}"\ncat <<A\n{}A\n',
        "cat <<A >/dev/null; cat <<B\nB\nA\n{}B\n",
        "# cat <<NOT\n: '<<NOT' \"<<NOT\" $((1<<2)) <<<NOT $'\\'' ${{#}}\n((1<<2))\ncat <<A\n{}A\n",
        ': "two\nlines" `echo "`echo`"`\ncase a in a) cat <<A\n{}A\nesac',
    ],
)
def test_the_job_is_what_bash_prints_and_has_true_lines(script):
    script = script.format(JOB)
    assert bash(script) == JOB
    file = read(script)
    (job,) = file.sources
    line = script[: script.index("replicas: 4")].count("\n") + 1
    assert pointed_at(job.locate(REPLICAS)) == (line, "4")
    assert (job.context.host, job.context.example, file.skipped) == ("script", False, [])


PIECES = [
    "a",
    " ",
    "\n",
    "\t",
    "\\",
    "\\\n",
    "\\$",
    "\\`",
    "\\\\",
    "'",
    '"',
    "#",
    "A",
    "$ ",
    "(",
    "é",
]
BODIES = st.lists(st.sampled_from(PIECES), max_size=12).map(lambda body: f"{''.join(body)}.\n")
OPENINGS = st.sampled_from(["<<END", "<<-END", "<<'END'", "<<-'END'"])


@given(opening=OPENINGS, old=BODIES, new=BODIES)
def test_any_text_is_read_and_written_as_bash_has_it(opening, old, new):
    script = f"cat {opening}\n{old}END\n"
    (passage,) = here_documents(script)
    if not has_hole(passage.text):
        assert bash(script) == passage.text
        new = passage.text + new.replace("\t", "")
        assert bash(f"cat {opening}\n{Respelling(passage, passage.spelling).of(new)}END\n") == new


@pytest.mark.parametrize(
    "expansion",
    ["$N", "$1", "${N:-{a: b}", "${A:-${B}}", "$((N * (2 + 1)))", "$(a ')' |\n b: c)", "`a: b`"],
)
def test_an_expansion_is_one_unknown_value(expansion):
    (job,) = read(f"cat <<EOF\n{JOB.replace('s: 4', f's: {expansion}')}EOF\n").sources
    value = value_at(job.manifest, REPLICAS)
    assert (has_hole(value), as_written(value)) == (True, expansion)
    assert pointed_at(job.locate(REPLICAS)) == (10, expansion.partition("\n")[0])


def test_columns_count_the_tabs_and_escapes_that_the_shell_drops():
    body = JOB.replace("replicas: 4", "{a: \\$b, replicas: 4}").replace("\n", "\n\t\t")
    (job,) = read(f"\tcat <<-EOF\n\t\t{body}EOF\n").sources
    assert pointed_at(job.locate(REPLICAS, on_key=True)) == (10, "replicas")


@pytest.mark.parametrize(
    ("script", "part"),
    [
        ("cat > job.yaml <<A\n{}A\necho '  more: 1' >> job.yaml\n", Part.FRAGMENT),
        ('cat <<A | tee "$f"\n{}A\ncat <<B | tee -a "$f"\n  more: 1\nB\n', Part.FRAGMENT),
        ("job() {{\ncat <<A\n{}A\nif [ $1 ]; then echo '  more: 1'; fi\n}}\n", Part.FRAGMENT),
        ("kubectl patch mpijob a --patch-file /dev/stdin <<A\n{}A\n", Part.FRAGMENT),
        ("job() {{\ncat <<A\n{}A\n}}\n", Part.WHOLE),
        ("cat >> all.yaml <<A\n{}A\necho done >> log\n", Part.WHOLE),
    ],
)
def test_text_that_more_is_added_to_is_a_fragment(script, part):
    (job,) = read(script.format(JOB)).sources
    assert job.context.part is part


@pytest.mark.parametrize(
    ("script", "line", "words"),
    [
        (f"echo '\n{JOB}' | kubectl apply -f -\n", 3, "outside any here-document"),
        (f'ssh host "cat <<A\n{JOB}A\n"\n', 3, "outside any here-document"),
        (f"cat <<A\n{JOB}a: b: c\nA\n", 11, "not plain YAML"),
        (f"cat <<A\n{JOB}A\n{'#' * limits.MAX_HOST_BYTES}", 3, "more than 4 MiB"),
    ],
    ids=["echo", "quoted", "broken", "huge"],
)
def test_what_cannot_be_read_is_skipped_with_its_line(script, line, words):
    file = read(script)
    assert (list(file.sources), list(file.findings)) == ([], [])
    assert [(each.line, words in each.reason) for each in file.skipped] == [(line, True)]


def test_scripts_may_write_scripts_only_so_deep():
    script = f"cat <<'A'\n{JOB}A\n"
    for depth in range(1, limits.MAX_HOSTS_DEEP + 1):
        assert len(read(script).sources) == 1
        script = f"cat <<'A{depth}'\n{script}A{depth}\n"
    assert "inside more than" in read(script).skipped[0].reason


def test_a_script_is_known_by_its_first_line_too():
    assert read(f"#!/usr/bin/env bash\ncat <<A\n{JOB}A\n", "bin/submit").sources
