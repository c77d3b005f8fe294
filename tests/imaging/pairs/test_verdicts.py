"""A faulty pair is never suggested for acceptance, and the first reason says what happened."""

from dataclasses import replace

import pytest

from imaging.errors import RefusedFile
from imaging.pairs.analysis import Reference, analyze
from imaging.simulation import X_TRANS, Insect, Scene, Shadow, Shot, capture
from tests.imaging.pairs.studio import SENSORS, codes, pair, reference, scene

FAULTS = {
    "shake": ({"blur": 2.0}, "noisy-blurred"),
    "streak": ({"streak": (4, 5)}, "noisy-blurred"),
    "slight rotation": ({"rotation": 0.3}, "rotated"),
    "rotation": ({"rotation": -4}, "rotated"),
    "gradient of light": ({"gradient": 0.3}, "uneven-light"),
    "soft shadow": ({"shadow": Shadow(200, 300, 120, 0.4)}, "uneven-light"),
    "lens cap": ({"light": 0}, "noisy-black"),
    "large intruder": ({"insect": Insect(240, 320, 130)}, "scene-changed"),
}


@pytest.mark.parametrize(("sensor", "iso"), [("Bayer", 400), ("X-Trans", 12800), ("Bayer", 102400)])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_in_the_noisy_frame_is_named(fault, sensor, iso):
    how, code = FAULTS[fault]

    figures = pair("astronaut", Shot(iso, **how), SENSORS[sensor]).figures

    assert figures.verdict != "accept"
    assert codes(figures)[0] == code


@pytest.mark.parametrize("iso", [400, 102400])
def test_another_scene_is_named(iso):
    figures = analyze(reference("astronaut"), capture(scene("coffee"), Shot(iso))).figures

    assert (figures.verdict, codes(figures)) == ("reject", ["different-scene"])


def test_a_move_past_the_search_is_told_from_another_scene():
    figures = pair("drawn", Shot(800, shift=(10, 190))).figures

    assert (figures.verdict, codes(figures)) == ("reject", ["moved-too-far"])
    assert "190 px" in figures.reasons[0].message


@pytest.mark.parametrize(
    ("clean", "code"),
    [
        (Shot(100, light=0), "clean-black"),
        (Shot(12800), "clean-noisier"),
        (Shot(3200), "clean-noisy"),
        (Shot(100, blur=2), "clean-blurred"),
    ],
)
def test_a_bad_clean_frame_is_named(clean, code):
    figures = analyze(Reference(capture(scene("coffee"), clean)), capture(scene("coffee"), Shot(3200), seed=2)).figures

    assert figures.verdict != "accept"
    assert codes(figures)[0] == code


def test_a_high_iso_frame_is_no_ground_truth_even_for_a_noisier_one():
    clean, noisy = (capture(scene("coffee"), Shot(iso)) for iso in (3200, 51200))

    figures = analyze(Reference(clean), noisy).figures

    assert (figures.verdict, codes(figures)) == ("review", ["clean-noisy"])


def test_two_clean_frames_of_a_scene_with_no_flat_part_are_a_good_pair():
    assert pair("gravel", Shot(100, shift=(1, 1))).figures.verdict == "accept"


def test_a_frame_paired_with_its_own_copy_is_no_pair():
    clean = reference("coffee")

    figures = analyze(clean, clean.frame).figures

    assert (figures.verdict, codes(figures)) == ("reject", ["identical"])


def test_a_blown_out_pair_is_not_accepted():
    figures = pair("drawn", Shot(1600), peak=60).figures

    assert figures.verdict != "accept"
    assert "overexposed" in codes(figures)


def test_frames_of_another_size_or_camera_are_refused_by_name():
    other_size = capture(Scene.drawn(96, 128), Shot(800), name="small.dng")
    with pytest.raises(RefusedFile, match=r"small.dng: has another size \(128 x 96\)"):
        analyze(reference("drawn"), other_size)

    other_camera = capture(scene("drawn"), Shot(800), X_TRANS, name="fuji.dng")
    with pytest.raises(RefusedFile, match=r"fuji.dng: is from another camera"):
        analyze(reference("drawn"), other_camera)

    unnamed = replace(other_camera, info=replace(other_camera.info, camera=None))
    with pytest.raises(RefusedFile, match="another colour filter layout"):
        analyze(reference("drawn"), unnamed)
