import pytest
from tests.support.provider import Provider


@pytest.fixture
def reader():
    server = Provider()
    yield server
    server.stop()


@pytest.fixture
def start(start_proxy, reader):
    """A proxy whose model reader is `reader`."""
    return lambda **settings: start_proxy(reader="small", reader_url=reader.url, **settings)
