import pytest

import real


@pytest.fixture(params=real.ALL, ids=lambda kind: kind.name)
def agent(request, box, internet):
    return request.param(box, internet)
