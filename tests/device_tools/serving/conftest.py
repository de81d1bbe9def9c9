"""Programs for served boards."""

from functools import cache

import pytest

from device_tools.simulate.prepare import prepare
from tests.host_agent.sketches import write_sketch


@pytest.fixture(scope="session")
def prepared(tmp_path_factory):
    @cache
    def build(source, board="uno"):
        return prepare(write_sketch(tmp_path_factory.mktemp("served"), source), board=board)

    return build
