"""What the editor writes, case by case. Each expected text is what a person would have typed."""

from textwrap import dedent

import pytest

from mpikit.model.edit import Change, Delete, Move, Set, apply_edits
from mpikit.text import TextFile, read_documents
from mpikit.text.dumping import dump_yaml
from mpikit.text.editing import rewrite
from mpikit.text.errors import EditError


def at(path):
    return tuple(int(step) if step.isdigit() else step for step in path.split("."))


def put(path, value):
    return Set(at(path), value)


def drop(path):
    return Delete(at(path))


def move(source, target):
    return Move(at(source), at(target))


def edited(text, *edits, reformat=False):
    source = TextFile("job.yaml", text)
    data = read_documents(source).documents[0].data
    change = edits[0] if isinstance(edits[0], Change) else apply_edits(data, edits)
    return rewrite(source, {0: change}, reformat)


def check(picture, *edits, reformat=False):
    """`picture` is a diff: its lines start with a space, `-` (only before) or `+` (only after)."""
    lines = dedent(picture).strip("\n").split("\n")
    before, after = (
        "".join(f"{line[2:]}\n" for line in lines if not line.startswith(other)) for other in "+-"
    )
    assert edited(before, *edits, reformat=reformat) == after


class TestScalars:
    def test_spacing_quotes_and_comment_stay(self):
        check(
            """
            - a:   'one'    # why
            + a:   'two'    # why
              b:  0644
            """,
            put("a", "two"),
        )

    @pytest.mark.parametrize("text", ["yes", "n", "0.5", "1e3", "", "a: b", "2024-01-31", "12:30"])
    def test_text_that_would_read_as_something_else_is_quoted(self, text):
        assert edited("a: 1\n", put("a", text)) == f'a: "{text}"\n'

    def test_new_quotes_are_the_documents_own(self):
        assert edited("a: 'x'\nb: 1\n", put("b", "1")) == "a: 'x'\nb: '1'\n"

    def test_a_stale_tag_goes(self):
        assert edited("a: !!str 1\nb: !!str 2\n", put("a", 3)) == "a: 3\nb: !!str 2\n"

    def test_a_folded_script_keeps_its_line_breaks(self):
        check(
            """
              run: >-  # one command
                mpirun
            -   -np 16 --bind-to none
            +   -np 8 --bind-to none
                train --batch 16
            """,
            put("run", "mpirun -np 8 --bind-to none train --batch 16"),
        )

    def test_a_literal_keeps_its_indentation(self):
        check(
            """
              run: |
                   cd /work
            +      source env
                   make
            """,
            put("run", "cd /work\nsource env\nmake\n"),
        )

    def test_a_placeholder_between_brackets_stays_bare(self):
        assert edited("a: [${A}, 1]\n", put("a.1", 2)) == "a: [${A}, 2]\n"


class TestMoves:
    def test_an_entry_takes_its_comments_and_its_block_scalar_along(self):
        check(
            """
              # The licence.
              spec:
            -   # Why.
            -   script: |  # beside
            -     echo "#1"
            +   run:
            +     # Why.
            +     script: |  # beside
            +       echo "#1"
                other: 1
            """,
            move("spec.script", "spec.run.script"),
        )

    def test_a_renamed_key_stays_in_its_place(self):
        check(
            """
              a: 1

              # Why.
            - old: 2  # beside
            + new: 2  # beside
              c: 3
            """,
            Change({"new": 2, "c": 3, "a": 1}, (move("old", "new"),)),
        )

    def test_a_replacement_inherits_the_comment(self):
        check(
            """
              spec:
            -   gpus: 16  # two nodes
            +   workers: 2  # two nodes
            +   slots: 8
            """,
            Change(
                {"spec": {"workers": 2, "slots": 8}},
                (move("spec.gpus", "spec.workers"), move("spec.gpus", "spec.slots")),
            ),
        )

    def test_a_copy_repeats_the_comments_inside_but_not_the_one_above(self):
        roles = {"a": {"image": "x", "command": "run"}, "b": {"image": "x", "gpus": 8}}
        check(
            """
              spec:
                # For both.
            -   template:
            +   a:
                  image: x  # pinned
                  command: run
            +   b:
            +     image: x  # pinned
                  # A whole node.
                  gpus: 8
            """,
            Change(
                {"spec": roles}, (move("spec.template", "spec.a"), move("spec.template", "spec.b"))
            ),
        )

    @pytest.mark.parametrize("margin", ["", "  "])
    def test_code_that_was_commented_out_stays_with_its_block(self, margin):
        pad = " " * (2 - len(margin))
        text = f"a:\n  b: 1\n{margin}#{pad}c: 2\nd: 3\n"
        expected = f"x:\n  a:\n    b: 1\n  {margin}#{pad}c: 2\nd: 3\n"
        assert edited(text, move("a", "x.a")) == expected

    def test_reordered_items_keep_their_comments(self):
        check(
            """
              containers:
            + # The ranks.
            + - name: main
            +   image: b
              - name: logs  # a sidecar
            - # The ranks.
            - - name: main
            -   image: a
            """,
            put("containers", [{"name": "main", "image": "b"}, {"name": "logs"}]),
        )


class TestDeleting:
    def test_the_comment_goes_to_the_parent(self):
        check(
            """
              kind: x
            + # Keeps it alive.
            + # for ever
              worker:
                image: a
            -   # Keeps it alive.
            -   command:
            -   - sleep  # for ever
            """,
            drop("worker.command"),
        )

    def test_the_dash_goes_to_the_next_key(self):
        check(
            """
              containers:
            - - command: [sleep]
            -   # Pinned.
            -   image: a
            + # Pinned.
            + - image: a
                name: b
            """,
            drop("containers.0.command"),
        )

    def test_paragraphs_stay_apart(self):
        assert edited("a: 1\n\nb: 2\nc: 3\n", drop("b")) == "a: 1\n\nc: 3\n"
        assert edited("x:\n  a: 1\n\n  b: 2\n", drop("x.a")) == "x:\n  b: 2\n"

    def test_the_last_entry_leaves_an_empty_collection(self):
        assert edited("a:  # why\n  b: 1\nc: 2\n", drop("a.b")) == "a: {}  # why\nc: 2\n"

    def test_of_repeated_words_the_right_one_goes(self):
        check(
            """
              args:
            - - -x
            - - A
              - -x  # for B
              - B
            """,
            put("args", ["-x", "B"]),
        )


class TestAdding:
    @pytest.mark.parametrize(
        ("text", "added"),
        [
            ("a:\n  b:\n  - 1\n", "c:\n  d:\n  - e: 1\n    f: 2\n"),
            ("a:\n    b:\n        - 1\n", "c:\n    d:\n        - e: 1\n          f: 2\n"),
            ("a:\n    b:\n      - 1\n", "c:\n    d:\n      - e: 1\n        f: 2\n"),
        ],
    )
    def test_new_text_has_the_documents_indentation(self, text, added):
        assert edited(text, put("c.d", [{"e": 1, "f": 2}])) == text + added

    def test_new_keys_follow_the_suggested_order_around_the_old_ones(self):
        data = {"first": 0, "a": 1, "between": 0, "b": 2, "last": 0}
        assert edited("a: 1\nb: 2\n", Change(data)) == dump_yaml(data)

    def test_the_line_of_a_dash_is_left_alone(self):
        change = Change({"a": [{"new": 1, "name": "x"}]})
        assert edited("a:\n- name: x\n", change) == "a:\n- name: x\n  new: 1\n"

    def test_an_empty_mapping_grows_in_block_style(self):
        assert edited("a: {}\n", put("a.b.c", 1)) == "a:\n  b:\n    c: 1\n"

    def test_a_key_that_is_given_twice_is_not_tidied_away(self):
        assert edited("a: 1\na: 2\n", put("b", 3)) == "a: 1\na: 2\nb: 3\n"


class TestAnchors:
    def test_an_alias_stays_when_both_sides_change_alike(self):
        text = "a: &x\n  n1: 1\nb: *x\n"
        assert edited(text, put("a.n1", 2), put("b.n1", 2)) == text.replace(": 1", ": 2")

    def test_only_the_alias_that_must_differ_is_expanded(self):
        check(
            """
              env: &env [a]
              one: &pod
                image: x
                env: *env
            - two: *pod
            + two:
            +   image: z
            +   env: *env
              three: *pod
            """,
            put("two.image", "z"),
        )

    def test_the_anchor_passes_to_the_first_alias_when_its_value_changes(self):
        check(
            """
            - one: &pod
            -   image: x
            - two: *pod
            + one:
            +   image: z
            + two: &pod
            +   image: x
              three: *pod
            """,
            put("one.image", "z"),
        )

    def test_a_copy_does_not_repeat_an_anchor(self):
        pod = {"a": 1, "b": 1}
        change = Change({"x": pod, "z": pod}, (move("t", "x"), move("t", "z")))
        expected = "x:\n  a: &v 1\n  b: *v\nz:\n  a: 1\n  b: *v\n"
        assert edited("t:\n  a: &v 1\n  b: *v\n", change) == expected

    def test_a_merged_key_is_overridden(self):
        text = "base: &base\n  a: 1\n  b: 2\njob:\n  <<: *base\n"
        assert edited(text, put("job.b", 3)) == text + "  b: 3\n"

    def test_a_merge_is_expanded_to_lose_a_key(self):
        base = "base: &base\n  a: 1\n  b: 2\njob:\n"
        assert edited(f"{base}  <<: *base\n  c: 3\n", drop("job.b")) == f"{base}  a: 1\n  c: 3\n"


class TestMerging:
    MOVES = (move("b", "c"), move("a", "c"))

    def test_what_both_entries_say_is_said_once_and_the_rest_joins_its_field(self):
        before = """\
            # about a
            a:
              items:
              # the main one
              - name: x  # short
                size: 1  # small
            b:
              items:
              # the main one
              - name: x  # short
                size: 1
        """
        after = """\
            # about a
            c:
              items:
              # the main one
              - name: x  # short
                # small
                size: 1
        """
        change = Change({"c": {"items": [{"name": "x", "size": 1}]}}, self.MOVES)
        assert edited(dedent(before), change) == dedent(after)

    def test_the_same_words_at_another_field_are_another_comment(self):
        text = "a:\n  x: 1  # why\n  z: 2\nb:\n  x: 1\n  z: 2  # why\n"
        change = Change({"c": {"x": 1, "z": 2}}, self.MOVES)
        assert edited(text, change).count("# why") == 2

    def test_an_alias_does_not_repeat_its_anchors_comments(self):
        text = "a: &a\n  x: 1  # why\nb: *a\n"
        change = Change({"c": {"x": 1}}, self.MOVES)
        assert edited(text, change).count("# why") == 1


class TestBrackets:
    def test_a_scalar_is_replaced_in_place(self):
        assert edited("a: { b: 1,c: [x,  z] }\n", put("a.c.0", "w")) == "a: { b: 1,c: [w,  z] }\n"

    def test_a_collection_grows_in_its_own_style(self):
        assert edited("a: { b: 1 }\n", put("a.c", ["x,z"])) == 'a: { b: 1, c: ["x,z"] }\n'

    def test_a_list_over_several_lines_keeps_its_comments(self):
        check(
            """
              a: [
                  "x",  # first
            -     "y",
                  # last
                  "z",
              ]
            """,
            drop("a.1"),
        )

    def test_json_stays_json(self):
        before = '{\n\t"a": [1, 2],\n\t"b": "\\ud83d\\ude00\\/"\n}'
        after = '{\n\t"x": {\n\t\t"a": [1, 2],\n\t\t"c": "z"\n\t},\n\t"b": "\\ud83d\\ude00\\/"\n}'
        assert edited(before, move("a", "x.a"), put("x.c", "z")) == after

    def test_compact_json_objects_in_a_row(self):
        assert edited('{"a":1}{"a":2}\n', put("b", [1, 2])) == '{"a":1,"b":[1,2]}{"a":2}\n'


class TestLineEnds:
    @pytest.mark.parametrize("end", ["\r\n", "\r"])
    def test_new_lines_end_as_the_others_do(self, end):
        assert edited(f"a: 1{end}", put("b.c", 2)) == f"a: 1{end}b:{end}  c: 2{end}"

    def test_mixed_line_ends_stay_mixed(self):
        assert edited("a: 1\r\nb: 2\nc: 3\r\n", put("d", 4)) == "a: 1\r\nb: 2\nc: 3\r\nd: 4\r\n"

    def test_a_missing_final_newline_stays_missing(self):
        assert edited("a: |\n  x", put("b", 2)) == "a: |\n  x\nb: 2"

    def test_bytes_that_are_not_utf8_stay(self):
        assert edited("# caf\udce9\na: 1\n", put("a", 2)) == "# caf\udce9\na: 2\n"


class TestGate:
    TEXT = '# Why.\n? a\n: "${X}"  # beside\nb:\n    - 1\n'

    def test_a_layout_that_cannot_be_edited_is_refused_with_the_way_out(self):
        with pytest.raises(EditError, match=r"job\.yaml:2: .*--reformat"):
            edited(self.TEXT, put("c", 2))

    def test_reformatting_keeps_comments_and_quotes(self):
        expected = '# Why.\n# beside\na: "${X}"\nb:\n- 1\nc: 2\n'
        assert edited(self.TEXT, put("c", 2), reformat=True) == expected

    def test_reformatting_spares_what_can_be_edited(self):
        assert edited("a:\n    - 1\n", put("b", 2), reformat=True) == "a:\n    - 1\nb: 2\n"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("yaml-language-server: $schema=../schemas/v1.json", "v2beta1.json"),
        (
            "yaml-language-server: $schema=https://a.test/v1/kubeflow.org/mpijob_v1.json",
            "v2beta1.json",
        ),
        ("$schema: mpijob-kubeflow-v1.json", "v2beta1.json"),
        ("yaml-language-server: $schema=schemas/ours.json", None),
        ("yaml-language-server: $schema=schemas/tfjob_v1.json", None),
        ("see schemas/v1.json", None),
    ],
)
@pytest.mark.parametrize("separator", ["", "---\n"])
def test_a_modeline_follows_the_version(old, new, separator):
    def job(modeline, version):
        return f"# {modeline}\n{separator}apiVersion: kubeflow.org/{version}\nkind: MPIJob\n"

    result = edited(job(old, "v1"), put("apiVersion", "kubeflow.org/v2beta1"))
    assert result == job(old.replace("v1.json", new) if new else old, "v2beta1")


def test_a_byte_that_is_not_utf8_stays_in_a_json_string_that_does_not_change():
    assert edited('{"a": "caf\udce9", "b": 1}', put("b", 2)) == '{"a": "caf\udce9", "b": 2}'


def test_an_anchor_that_is_named_again_inside_itself_means_the_inner_value():
    source = TextFile("a.yaml", "a: &x {b: &x {c: 1}}\nd: *x\n")
    (document,) = read_documents(source).documents
    assert document.data["d"] == {"c": 1}
    assert rewrite(source, {0: Change(document.data)}) == source.text


@pytest.mark.parametrize("key", ["1e9", "1.0", "0x10", "on"])
def test_a_key_that_kubectl_respells_stays_as_written(key):
    source = TextFile("a.yaml", f"a: 1\n{key}: 1e3\n")
    (document,) = read_documents(source).documents
    assert rewrite(source, {0: Change({**document.data, "a": 2})}) == f"a: 2\n{key}: 1e3\n"


@pytest.mark.parametrize("separator", ["\x85", "\u2028", "\u2029"])
def test_a_field_that_looks_like_part_of_a_comment_is_not_edited_around(separator):
    source = TextFile("a.yaml", f"a: 1  # note{separator}b: 2\n")
    with pytest.raises(EditError, match="reads as a line's end"):
        rewrite(source, {0: Change({"a": 3, "b": 2})})


@pytest.mark.parametrize("value", [1, {"c": 1}, [1]])
def test_a_last_key_without_a_value_is_given_one_or_refused(value):
    source, data = TextFile("a.yaml", "a:\n  ? b\n"), {"a": {"b": value}}
    try:
        text = rewrite(source, {0: Change(data)})
    except EditError:
        text = rewrite(source, {0: Change(data)}, reformat=True)
    assert read_documents(TextFile("a.yaml", text)).documents[0].data == data


def test_line_ends_that_were_converted_to_crlf_twice_count_once():
    assert (
        edited('a: {"b\r\r\n c"}\r\r\nd: 1\r\r\n', put("d", 2))
        == 'a: {"b\r\r\n c"}\r\r\nd: 2\r\r\n'
    )
