"""What a reader hands to the subprocess's loop."""

from dataclasses import dataclass

from numpy.typing import NDArray

from imaging.info import FrameInfo


@dataclass(frozen=True)
class Result:
    info: FrameInfo
    black: float  # of the counts, as in `Frame`
    white: float
    arrays: tuple[NDArray, ...] = ()  # what the request asked for; they may be views of a library's buffer
