import os

import pytest
from hypothesis import HealthCheck, settings

os.environ["MPIKIT_NO_CACHE"] = "1"  # The tests of the cache turn it on, in a folder of their own.

pytest_plugins = ["tests.support.cluster", "tests.support.upstream"]

settings.register_profile(
    "quick",
    max_examples=50,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.register_profile(
    "long", settings.get_profile("quick"), max_examples=10_000, derandomize=False
)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture
def without_root(monkeypatch):
    """Let a file's mode say who may write to it, as it does for all but root."""
    monkeypatch.setattr(os, "access", lambda path, _: bool(os.stat(path).st_mode & 0o200))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Under .ci/run everything is installed, so a skip there would hide a test."""
    report = yield
    if report.skipped and os.environ.get("MPIKIT_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"nothing may skip in CI: {report.longrepr}"
    return report
