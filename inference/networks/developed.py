"""The denoiser for pictures that a camera has already processed."""

from torch import Tensor, nn
from torch.nn import functional as F

from inference.networks.trunk import Trunk

_MID_GREY = 0.45
_INPUT_GAIN = 8
_BIAS = 0.4  # a constant plane: unlike a raw's, a developed picture's noise depends on its absolute level


class DevelopedNetwork(nn.Module):
    """sRGB code values from 0 to 1, in and out. It judges the noise level itself, place by place."""

    def __init__(self) -> None:
        super().__init__()
        self.trunk = Trunk(16, (32, 56, 80, 128, 160))

    def forward(self, image: Tensor) -> Tensor:
        planes = F.pixel_unshuffle(_INPUT_GAIN * (image - _MID_GREY), 2)
        return image.add(self.trunk(planes, image.new_full((1, 1, 1, 1), _BIAS)), alpha=1 / _INPUT_GAIN)
