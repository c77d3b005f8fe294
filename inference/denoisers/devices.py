"""Where a network runs, and in what precision."""

import torch

from imaging.errors import RefusedFile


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
