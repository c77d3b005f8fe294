"""The part of the scene that both frames show."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Overlap:
    clean_origin: tuple[int, int]
    noisy_origin: tuple[int, int]
    size: tuple[int, int]  # height, width

    @classmethod
    def of(cls, shape: tuple[int, ...], shift: tuple[int, int]) -> "Overlap":
        dy, dx = shift
        return cls((max(dy, 0), max(dx, 0)), (max(-dy, 0), max(-dx, 0)), (shape[0] - abs(dy), shape[1] - abs(dx)))

    @property
    def clean(self) -> tuple[slice, slice]:
        return self._slices(self.clean_origin)

    @property
    def noisy(self) -> tuple[slice, slice]:
        return self._slices(self.noisy_origin)

    @property
    def pixels(self) -> int:
        return self.size[0] * self.size[1]

    def _slices(self, origin: tuple[int, int]) -> tuple[slice, slice]:
        return slice(origin[0], origin[0] + self.size[0]), slice(origin[1], origin[1] + self.size[1])
