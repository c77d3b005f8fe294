"""Timing whole commands, as their users meet them."""

import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

RAWNIND = [sys.executable, "-P", "-m", "rawnind_web"]
Command = list[str | Path]


def timed(command: Command, repeats: int = 1) -> tuple[float, str]:
    """The median wall time, and the standard output."""
    seconds = []
    for _ in range(repeats):
        began = time.perf_counter()
        output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
        seconds.append(time.perf_counter() - began)
    return sorted(seconds)[repeats // 2], output


def peak_gigabytes(command: Command) -> float:
    """The most resident memory that a command and its children hold together. A run of its own: sampling takes time."""
    process, peak = psutil.Popen(command, stdout=subprocess.DEVNULL), 0
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children(recursive=True))))
        time.sleep(0.005)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return peak / 1e9
