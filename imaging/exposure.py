"""Which frame of a bracket is the clean one."""

from imaging.info import FrameInfo


def light_gathered(info: FrameInfo) -> float | None:
    """Exposure time over the squared f-number, which ranks a bracket's frames from noisy to clean.

    ISO does not: some brackets keep one ISO and only shorten the exposure. A lens that reports no aperture is taken
    to have kept it.
    """
    return info.exposure_s / (info.f_number or 1) ** 2 if info.exposure_s else None
