"""Simulated pairs whose truth is known."""

from functools import cache

import skimage.data

from imaging.pairs.analysis import Reference, analyze
from imaging.pairs.results import Recipe
from imaging.simulation import BAYER, X_TRANS, Scene, Shot, capture

SIZE = 480, 640
SENSORS = {"Bayer": BAYER, "X-Trans": X_TRANS}


@cache
def scene(name, peak=0.6):
    if name == "drawn":
        return Scene.drawn(*SIZE, seed=5, peak=peak)
    return Scene.from_photo(getattr(skimage.data, name)(), *SIZE, peak=peak)


@cache
def reference(name, sensor=BAYER, peak=0.6):
    return Reference(capture(scene(name, peak), Shot(100), sensor, seed=1))


def pair(name, shot, sensor=BAYER, recipe=Recipe.NOISE_AWARE, peak=0.6):
    return analyze(reference(name, sensor, peak), capture(scene(name, peak), shot, sensor, seed=2), recipe)


def codes(figures):
    return [reason.code for reason in figures.reasons]
