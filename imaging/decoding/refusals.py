"""Causes of refusal that several readers share."""

from imaging import limits
from imaging.decoding.protocol import Unreadable


def not_an_image(what: str = "not an image that can be read") -> Unreadable:
    return Unreadable(f"this is {what}; use a camera raw, DNG, JPEG, PNG or TIFF file")


def incomplete(evidence: str) -> Unreadable:
    return Unreadable(f"the file is incomplete or damaged ({evidence}); copy it again from its source")


def check_size(width: int, height: int) -> None:
    if width * height > limits.MAX_PIXELS:
        raise Unreadable(f"{width} x {height} pixels is over the limit of {limits.MAX_PIXELS / 1e6:g} megapixels")
    if min(width, height) < limits.MIN_SIDE:
        raise Unreadable(f"{width} x {height} pixels is too small: each side needs at least {limits.MIN_SIDE}")
