"""Reports to print: an ordinary one, and one whose every string is awkward."""

from mpikit.model.edit import Fix
from mpikit.model.finding import Finding, Location, Severity, Skipped, Span
from mpikit.model.manual import Manual
from mpikit.model.report import CheckedJob, Report


def finding(file="job.yaml", span=(7, 3, 7, 17), line="  cleanPodPolicy: Running", **fields):
    defaults = {
        "rule": "unknown-field",
        "severity": Severity.ERROR,
        "message": "spec has no field cleanPodPolicy",
        "hint": "move it to spec.runPolicy",
        "path": ("spec", "cleanPodPolicy"),
        "job": "train",
    }
    return Finding(**defaults | fields, location=Location(file, Span(*span), line))


ORDINARY = Report(
    findings=[
        finding(
            "broken.yaml",
            (3, 1, 4, 1),
            "\tkind: MPIJob",
            rule="invalid-yaml",
            message="a tab cannot indent",
            hint="use spaces",
            path=(),
            job="",
        ),
        finding(
            span=(4, 9, 4, 14),
            line="  name: train",
            rule="team-label",
            severity=Severity.WARNING,
            message="every job names its team",
            hint="",
            path=("metadata", "labels", "example.com/team"),
        ),
        finding(fix=Fix((), safe=False)),
        finding(
            "sweep.yaml",
            (41, 20, 41, 32),
            "          - image: model:latest",
            rule="floating-tag",
            severity=Severity.HINT,
            message="the tag may move while the job runs",
            hint="pin a version",
            path=("spec", "template", "spec", "containers", 0, "image"),
            job="research/large",
            fix=Fix((), safe=True),
        ),
    ],
    skipped=[
        Skipped("chart/templates/a.yaml", "a Helm template; use --render"),
        Skipped("chart/templates/b.yaml", "a Helm template; use --render", 12),
    ],
    jobs=[
        CheckedJob("job.yaml", "train", line=1),
        CheckedJob("sweep.yaml", "research/small", "it holds placeholders", 1),
        CheckedJob("sweep.yaml", "research/large", line=30),
    ],
    files=5,
    rules={
        name: Manual(name, severity, f"{summary}\n\nWhy it matters.\n\nWhat to do.")
        for name, severity, summary in [
            ("invalid-yaml", Severity.ERROR, "The file is not YAML."),
            ("unknown-field", Severity.ERROR, "The schema has no such field."),
            ("floating-tag", Severity.HINT, "An image's tag can move."),
        ]
    },
    baselined=2,
    fixed=1,
)

AWKWARD_TEXT = "a\"b' ::error x,y::100%0A\r\n::warning::<b>&]]>[link](target){0}\x1b[31m\x00\u202eé"


def report_full_of(text):
    awkward = finding(text, line=text, message=text, hint=text, job=text, path=(text,))
    return Report([awkward], [Skipped(text, text)], [CheckedJob(text, text, text)], files=1)
