from urllib.parse import unquote

from mpikit.reporting import format_report
from tests.reporting.samples import ORDINARY, report_full_of


def commands(report):
    """Read the output as the runner does: a name, properties and a message on each line."""
    for line in format_report("github", report).splitlines():
        if line.startswith("::"):
            head, _, message = line[2:].partition("::")
            name, _, properties = head.partition(" ")
            pairs = (each.split("=", 1) for each in properties.split(","))
            yield name, {key: unquote(value) for key, value in pairs}, unquote(message)


def test_errors_come_first():
    names = [name for name, _, _ in commands(ORDINARY)]
    assert names == ["error", "error", "warning", "notice", "notice", "notice"]


def test_a_skipped_file_is_an_error_if_it_fails_the_run():
    *_, (name, _, _) = commands(ORDINARY._replace(fail_on_skipped=True))
    assert name == "error"


def test_awkward_text_arrives_whole_and_starts_no_command():
    text = 'a",line=9::100%0A\r\n::warning::b'
    (_, properties, message), (_, skipped, _) = commands(report_full_of(text))
    assert (properties["file"], properties["line"], skipped["file"]) == (text, "7", text)
    assert message == f"{text}:7:3: {text}; {text} (job {text})"
