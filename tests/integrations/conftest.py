import pytest

from tests.integrations.project import Project


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)
