import pytest

from tests.tools.gate.small_project import Project


@pytest.fixture(scope="session")
def published(tmp_path_factory):
    """A project that has been built and has passed. Tests read it or copy it, and never change it."""
    project = Project.create(tmp_path_factory.mktemp("with space"))
    build = project.build()
    assert build.status == 0 and "WARNING" not in build.output, build.output
    assert "the gate passed: 3 requirements, checked by 5 vectors" in build.output
    return project


@pytest.fixture(scope="module")
def project(published, tmp_path_factory):
    return published.copy(tmp_path_factory.mktemp("copy") / "project")
