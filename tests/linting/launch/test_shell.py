import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mpikit.linting.launch.process import read_process
from mpikit.linting.launch.shell import split_script


def commands(text):
    return [[word.text for word in command.words] for command in split_script(text, ())]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a b; c && d || e | f & g\nh", [["a", "b"], ["c"], ["d"], ["e"], ["f"], ["g"], ["h"]]),
        ("a \\\n  b\\\nc", [["a", "bc"]]),
        ("""a 'b c' "d 'e'" f\\ g ""\n""", [["a", "b c", "d 'e'", "f g", ""]]),
        ('a "say \\"x\\" \\n"', [["a", 'say "x" \\n']]),
        ("# it's; no\na b#c # d", [["a", "b#c"]]),
        ("a >log 2>&1 b <in &>all 2 >>x", [["a", "b", "2"]]),
        ("a $(b; c ')' \"$(d)\") e", [["a", "$(b; c ')' \"$(d)\")", "e"]]),
        ("a $((2 * (1 + 1))) ${b:-c d} `e; f`", [["a", "$((2 * (1 + 1)))", "${b:-c d}", "`e; f`"]]),
        ("a <(b; c) d", [["a", "<(b; c)", "d"]]),
        ("a=(\n -x b\n)\nc", [["a=(\n -x b\n)"], ["c"]]),
        ("(a; b) && c", [["a"], ["b"], ["c"]]),
        ("a <<'END' b\nmpirun it's\nEND\nc", [["a", "b"], ["c"]]),
        ("a <<-X <<Y\n\tX\nb\nY\nc <<<d", [["a"], ["c"]]),
        ("a 'never closed; b", [["a", "never closed; b"]]),
        ("", []),
    ],
)
def test_a_script_is_split_as_a_shell_would(text, expected):
    assert commands(text) == expected


@given(st.lists(st.text(), min_size=1))
def test_quoted_words_come_back(words):
    assert commands(shlex.join(words)) == [words]


@given(st.text(alphabet="ab \n\t\\'\"`$(){}<>&|;#=-2", max_size=60))
def test_any_text_gives_words_that_follow_each_other(text):
    words = [word for command in split_script(text, ()) for word in command.words]
    bounds = [bound for word in words for bound in (word.start, word.end)]
    assert bounds == sorted(bounds)
    assert all(0 <= bound <= len(text) for bound in bounds)


@pytest.mark.parametrize(
    "argv",
    [
        ["mpirun", "x"],
        ["/bin/bash", "-lc", "mpirun x"],
        ["bash", "--login", "-euo", "pipefail", "-c", "cd /; exec mpirun x"],
        ["sh", "-c", "A=1 env B=2 timeout -k 5 $LIMIT nohup mpirun x | tee log"],
        ["sh", "-c", """if ! timeout 5m sh -c "while ! mpirun x; do sleep 1; done"; then :; fi"""],
        ["sh", "-c", "run() { ${MPI_HOME}/bin/mpirun x; }"],
        ["/usr/bin/tini", "--", "mpirun", "x"],
        ["/entrypoint.sh", "mpirun", "x"],
    ],
)
def test_the_launcher_is_found_behind_shells_and_wrappers(argv):
    found = [c for c in read_process({"command": argv}, ()).commands if c.name == "mpirun"]
    assert [[word.text for word in command.words[1:]] for command in found] == [["x"]]


@pytest.mark.parametrize(
    "text", ["echo mpirun x", "# mpirun x", "which mpirun", "cat <<E\nmpirun x\nE", "A='mpirun x'"]
)
def test_a_mention_is_no_launch(text):
    process = read_process({"command": ["sh", "-c", text]}, ())
    assert "mpirun" not in [command.name for command in process.commands]
