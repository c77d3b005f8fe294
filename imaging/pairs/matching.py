"""Whether two frames can form a pair at all."""

from imaging.info import FrameInfo, Kind

_KINDS = {Kind.MOSAIC: "a raw mosaic", Kind.LINEAR: "a linear raw", Kind.DEVELOPED: "a developed image"}


def mismatch(clean: FrameInfo, noisy: FrameInfo) -> str | None:
    """Why `noisy` cannot be paired with `clean`, to follow its name in a message."""
    if noisy.kind != clean.kind:
        return f"is {_KINDS[noisy.kind]}, but {clean.name} is {_KINDS[clean.kind]}"
    # A mean of many frames, such as PolyU's, names no camera.
    if clean.camera and noisy.camera and noisy.camera != clean.camera:
        return f"is from another camera ({noisy.camera}) than {clean.name} ({clean.camera})"
    if (noisy.width, noisy.height) != (clean.width, clean.height):
        return f"has another size ({noisy.width} x {noisy.height}) than {clean.name} ({clean.width} x {clean.height})"
    if noisy.pattern != clean.pattern:
        return f"has another colour filter layout ({noisy.cfa}) than {clean.name} ({clean.cfa})"
    return None
