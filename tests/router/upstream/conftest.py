import pytest

from tests.support.upstreams import FakeProvider


@pytest.fixture(scope="module")
def _running_provider():
    with FakeProvider() as running:
        yield running


@pytest.fixture
def provider(_running_provider):
    _running_provider.reset()
    return _running_provider
