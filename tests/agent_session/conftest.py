import pytest

from tests.support.histories import CLIENTS


@pytest.fixture(params=CLIENTS, ids=lambda client: type(client).__name__)
def client(request):
    return request.param
