"""What an inference worker does as it starts, so that its first preview is as quick as any."""

from curation.analysis.workbench import workbench
from imaging import simulation
from imaging.demosaicing import demosaic
from imaging.pairs.results import Noise
from imaging.scores.masked import score_masked
from imaging.scores.ssim import View
from inference.denoising import denoise
from inference.loading import load

NOISE = Noise((1e-3,) * 3, (1e-6,) * 3)


def warm_up() -> None:
    """Loads the shipped networks, runs the raw ones once, and compiles the loops."""
    workbench.start_decoder()
    scene, shot = simulation.Scene.drawn(192, 192), simulation.Shot(6400)
    for sensor in (simulation.BAYER, simulation.X_TRANS):
        frame = simulation.capture(scene, shot, sensor)
        denoise(frame, noise=NOISE)
    load("developed")
    view = View(demosaic(frame), 1 / frame.white)
    score_masked(view, view, None)
