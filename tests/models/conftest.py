import pytest

from nextpour.models.registry import ALGORITHMS


@pytest.fixture(scope="module", params=ALGORITHMS)
def algorithm(request):
    return request.param
