"""The decoder's subprocess: `python -m imaging.decoding.child LIFELINE_FD MEMORY_BYTES`."""

import fcntl
import logging
import os
import resource
import signal
import sys
import warnings
from contextlib import suppress
from typing import BinaryIO

import numpy as np

from imaging.decoding.protocol import TAKEN, ArrayHeader, Reply, Request, Unreadable
from imaging.decoding.reading import read


def main() -> None:
    lifeline, memory = map(int, sys.argv[1:])
    _die_with_parent(lifeline)
    _cap(memory)
    # Libraries print what they like: that must reach neither the replies nor the user's terminal.
    replies = os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    os.dup2(nowhere, 2)
    logging.disable()
    warnings.simplefilter("ignore")
    for line in sys.stdin.buffer:
        replies.write(TAKEN)
        replies.flush()
        _answer(Request.from_line(line), replies, memory)


def _answer(request: Request, replies: BinaryIO, memory: int) -> None:
    """The pixels are freed on return, so that an idle subprocess stays small."""
    arrays: tuple[np.ndarray, ...] = ()
    try:
        result = read(request)
        headers = tuple(ArrayHeader(array.shape, array.itemsize) for array in result.arrays)
        line = Reply(info=result.info, black=result.black, white=result.white, arrays=headers).to_line()
        arrays = result.arrays
    except Unreadable as refusal:
        line = _refusal(str(refusal))
    except MemoryError:
        line = _refusal(f"decoding it needs more than the {memory / 1e9:g} GB of memory allowed")
    except Exception as error:  # parsers meet nonsense with every kind of exception
        line = _refusal(f"the file is damaged or of an unsupported kind ({type(error).__name__}: {error})")
    replies.write(line)
    for array in arrays:
        # A crop of LibRaw's buffer is gathered a few rows at a time; a whole array goes out without a copy.
        for top in range(0, len(array), 64):
            replies.write(np.ascontiguousarray(array[top : top + 64]).data)
    replies.flush()


def _refusal(cause: str) -> bytes:
    return Reply(cause=" ".join(cause.split())[:300]).to_line()


def _die_with_parent(lifeline: int) -> None:
    """Linux sends SIGIO when the pipe closes, and that ends even a process stuck in C code.

    PR_SET_PDEATHSIG would not do: it fires when the thread that started this process ends.
    """
    signal.signal(signal.SIGIO, signal.SIG_DFL)
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC | os.O_NONBLOCK)
    with suppress(BlockingIOError):
        os.read(lifeline, 1)
        sys.exit()  # the parent ended while this process was starting


def _cap(memory: int) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError):  # a lower cap is already in force, or this is macOS, which has none
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))


if __name__ == "__main__":
    main()
