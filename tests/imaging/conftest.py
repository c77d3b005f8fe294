import pytest

from imaging.decoding.decoder import Decoder


@pytest.fixture(scope="session")
def decoder():
    with Decoder() as started:
        yield started
