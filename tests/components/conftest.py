import pytest

from tests.support.in_process import Preprocess


@pytest.fixture
def preprocess(tmp_path):
    return Preprocess(tmp_path)
