"""One module for each format of a lint report. They print a verdict and never change it."""

from importlib import import_module

from mpikit.model.report import Report

_MODULES = {
    "text": "text",
    "json": "json_report",
    "sarif": "sarif",
    "github": "github",
    "gitlab": "gitlab",
    "junit": "junit",
}
FORMATS = tuple(_MODULES)


def format_report(format: str, report: Report, color: bool = False) -> str:
    """Return the whole report in one of `FORMATS`. Only `text` has colours."""
    module = import_module(f"{__name__}.{_MODULES[format]}")
    rendered: str = (
        module.format_report(report, color) if format == "text" else module.format_report(report)
    )
    return rendered
