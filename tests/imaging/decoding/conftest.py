import pytest

from imaging.errors import RefusedFile


@pytest.fixture
def refusal(decoder):
    """The cause for which a file is refused, once `inspect` and `decode` have given the same one-line message."""

    def cause_of(path):
        messages = []
        for read in (decoder.inspect, decoder.decode):
            with pytest.raises(RefusedFile) as refused:
                read(path)
            messages.append(str(refused.value))
        assert messages[0] == messages[1] == f"{path.name}: {refused.value.cause}"
        assert len(messages[0].splitlines()) == 1
        return refused.value.cause

    return cause_of
