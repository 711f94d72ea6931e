import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from mpikit import __version__
from mpikit.model.report import Report
from mpikit.reporting import FORMATS, format_report
from mpikit.reporting.escaping import printable
from tests.reporting.samples import AWKWARD_TEXT, ORDINARY, report_full_of


@pytest.mark.parametrize("format", FORMATS)
def test_an_ordinary_report(format, snapshot):
    assert format_report(format, ORDINARY).replace(__version__, "VERSION") == snapshot


@pytest.mark.parametrize("format", FORMATS)
def test_an_empty_report_is_still_a_document(format, snapshot):
    assert format_report(format, Report(files=3)).replace(__version__, "VERSION") == snapshot


@pytest.mark.parametrize("format", [format for format in FORMATS if format != "text"])
def test_only_text_has_colours(format):
    assert format_report(format, ORDINARY, color=True) == format_report(format, ORDINARY)


@pytest.mark.parametrize("format", FORMATS)
@given(text=st.text(min_size=1))
@example(text=AWKWARD_TEXT)
@example(text="not-utf-8-\udcff.yaml")
def test_no_control_character_gets_through(format, text):
    lines = format_report(format, report_full_of(text)).split("\n")
    assert lines == [printable(line) for line in lines]
