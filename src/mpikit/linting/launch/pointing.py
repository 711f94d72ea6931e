"""Problems that point at words of a command line."""

from mpikit.linting.launch.arguments import Launch, Option
from mpikit.linting.launch.words import Word
from mpikit.linting.rule import Problem
from mpikit.model.fields import FieldPath
from mpikit.model.finding import Severity
from mpikit.model.job import Job


def at_word(word: Word, message: str, hint: str) -> Problem:
    return Problem(word.at, message, hint, excerpt=word.excerpt())


def at_option(option: Option, message: str, hint: str) -> Problem:
    """Point at an option with its values in a script, and at its value in a list."""
    last = option.values[-1] if option.values else option.word
    return Problem(last.at, message, hint, excerpt=option.word.excerpt(last))


def unless_doubtful(launch: Launch) -> Severity | None:
    """Lower an error to a warning for a call that may be skipped, or has unseen variables."""
    return Severity.WARNING if launch.is_doubtful else None


def sizing_of(job: Job) -> tuple[FieldPath, ...]:
    """Return the fields that a verdict on a placement rests on."""
    fields = ("workers", "slots_per_worker", "launcher_is_worker", "implementation")
    return tuple(job.origins[field].path for field in fields if field in job.origins)
