"""Files as review tools know them: from the repository's root, with symlinks resolved."""

import os
from collections.abc import Iterable

from mpikit.model.finding import Finding

_CHECKOUT_VARIABLES = ("GITHUB_WORKSPACE", "CI_PROJECT_DIR")


class Repository:
    """The checkout around the working folder, or the working folder if there is none."""

    def __init__(self) -> None:
        self._root = os.path.join(os.path.realpath(checkout_around(os.getcwd()) or "."), "")
        self._paths: dict[str, str] = {}

    def path_of(self, file: str) -> str:
        """A file outside the repository is absolute. A name such as `<stdin>` stays as it is."""
        if file not in self._paths:
            path = os.path.realpath(file).removeprefix(self._root) if os.path.exists(file) else file
            self._paths[file] = path.replace(os.sep, "/")
        return self._paths[file]

    def identified(self, findings: Iterable[Finding]) -> list[tuple[Finding, str]]:
        """Pair each renamed finding with its fingerprint, which no working folder changes."""
        from mpikit.model.fingerprint import fingerprints  # hashlib loads OpenSSL.

        renamed = [self.renamed(finding) for finding in findings]
        return list(zip(renamed, fingerprints(renamed), strict=True))

    def renamed(self, finding: Finding) -> Finding:
        if finding.location is None:
            return finding
        file = self.path_of(finding.location.file)
        return finding._replace(location=finding.location._replace(file=file))


def checkout_around(start: str) -> str | None:
    folder = start
    while os.path.dirname(folder) != folder:
        if os.path.exists(os.path.join(folder, ".git")):
            return folder
        folder = os.path.dirname(folder)
    # In a container without Git, CI unpacks an archive instead.
    checkouts = filter(None, map(os.environ.get, _CHECKOUT_VARIABLES))
    inside = os.path.join(start, "")
    return next((each for each in checkouts if inside.startswith(os.path.join(each, ""))), None)
