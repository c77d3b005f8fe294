"""Where a network runs, and in what precision."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache

import torch

from imaging.errors import RefusedFile
from imaging.threads import CORES

_MOST_TILES_AT_ONCE = 4  # bounds the memory


def choose_device(name: str | None) -> torch.device:
    """With no name, the GPU if there is one."""
    if name in (None, "auto"):
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    present = ["cpu", *(["cuda"] if torch.cuda.is_available() else [])]
    present += [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    if name not in present:
        raise RefusedFile(str(name), f"no such device here; choose from {', '.join(present)}")
    return torch.device(name)


def quick_precision(device: torch.device) -> torch.dtype:
    """A CPU without bfloat16 instructions emulates them, many times slower than float32."""
    if device.type == "cuda":
        return torch.float16
    return torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32


@cache
def cpu_threads() -> ThreadPoolExecutor:
    """Cores take a tile each. Sharing one, they wait for each other at every layer, and crawl on a busy machine."""
    cores = min(torch.get_num_threads(), CORES)
    tiles = min(cores, _MOST_TILES_AT_ONCE)
    return ThreadPoolExecutor(tiles, "tile", initializer=torch.set_num_threads, initargs=(cores // tiles,))
