"""From changes to a template's jobs to the template's new text."""

from collections.abc import Callable, Sequence

from mpikit.model.edit import Change
from mpikit.sources.source import Source, SourceFile
from mpikit.text.errors import EditError
from mpikit.text.templates.editing import rewrite_template
from mpikit.text.templates.template import Choice


def rewrite_branches(
    file: SourceFile,
    changes: Sequence[tuple[Source, Change]],
    by_document: Callable[[SourceFile, list[tuple[Source, Change]]], dict[int, Change]],
) -> str:
    """Raises `EditError`. `by_document` puts the changes to one variant's jobs in their places."""
    jobs = [(job.variants, dict(change.variants)) for job, change in changes if job.variants]
    if not jobs or not all(each for _, each in jobs):
        raise EditError(file.content.name, "this edit is not made in a template", "make it by hand")
    first, choices = jobs[0]
    edits: dict[Choice, dict[int, Change]] = {}
    for choice in choices:
        if all(choice in each for _, each in jobs):
            pairs = ((variants.under(choice), each[choice]) for variants, each in jobs)
            wanted = [(job, change) for job, change in pairs if job and change]
            edits[choice] = by_document(first.read(choice).file, wanted)
    return rewrite_template(file.content, first.template, edits)
