"""Small files of one scene, as a camera would save them."""

from dataclasses import replace
from functools import cache
from io import BytesIO

import numpy as np
from PIL import ExifTags, Image

from imaging.dng import write_dng
from imaging.simulation import BAYER, Scene, Shot, capture

SIZE = (256, 384)
scene = cache(Scene.drawn)


def raw(iso, *, seed=0, size=SIZE, sensor=BAYER, shot=None, exif=None):
    """A DNG. `shot` changes what happened, and `exif` only what the file says."""
    frame = capture(scene(*size), Shot(iso, **shot or {}), sensor, seed=seed)
    content = BytesIO()
    write_dng(content, replace(frame, info=replace(frame.info, **exif or {})))
    return content.getvalue()


def jpeg(sigma, **tags):
    """With noise of that many code values, and no EXIF but `tags`."""
    picture = 255 * (scene(*SIZE).camera_rgb[: SIZE[0], : SIZE[1]] / 65535) ** (1 / 2.2)
    noisy = picture + np.random.default_rng(sigma).normal(0, sigma, picture.shape)
    exif = Image.Exif()
    exif.update({ExifTags.Base[name]: value for name, value in tags.items()})
    content = BytesIO()
    Image.fromarray(noisy.clip(0, 255).round().astype(np.uint8)).save(content, "jpeg", quality=98, exif=exif)
    return content.getvalue()
