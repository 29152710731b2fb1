"""Presets are data: one network class and one trainer serve them all."""

from dataclasses import dataclass
from typing import Literal

from keepform.imaging.resampling import Shape
from keepform.synthesis.source import side_of

GOLDEN = 0.6180339887  # steps by this visit the noise levels more evenly than random draws
SHORTEST_SIDE = 20  # of a panorama's draft


@dataclass(frozen=True)
class Architecture:
    width: int
    depth: int  # blocks; the second half is fed skips from the first
    stride: int  # pixels a side that share one feature vector
    mixer: int  # kernel size of a block's two dense layers
    features: int  # Fourier features of the layout
    kernels: tuple[int, ...] = (5, 7, 9, 11)
    fourier: bool = True  # off only for the ablation: the layout then enters linearly

    @property
    def large(self) -> bool:
        """A network that works on every pixel takes all the cores, and hours or days to fit."""
        return self.stride == 1


@dataclass(frozen=True)
class Preset:
    name: str
    architecture: Architecture
    # What the network sees.
    draft_side: int  # with the detail pass, the side of a square of the draft's area; else the longer side
    detail: bool  # rebuild drafts at full resolution, and draft texture energy along with colour to that end
    # Fitting.
    steps: int
    mask_steps: int  # adapting a fitted model to a mask
    batch: int
    crop: tuple[float, float]  # share of height and width. Tall crops keep the sky up; narrow ones give variety
    square_crops: bool
    optimiser: Literal["muon", "adam"]
    rate: float
    sobel_weight: float
    vgg_weight: float
    layout_every: int  # one step in this many sees the layout, so that one model serves both modes
    # Sampling.
    schedule: Literal["high", "cosine"]
    levels: int
    collage_side: int  # the size at which pieces are chosen
    candidates: int  # drafts drawn for each picture, of which the one that the photo can best build is kept

    def draft_shape(self, photo: Shape, canvas: Shape | None = None) -> Shape:
        """The size at which the network sees the photo, or a canvas on which the photo's content keeps its size."""
        scale = max(self.draft_side / (side_of(photo) if self.detail else max(photo)), SHORTEST_SIDE / min(photo))
        stride = self.architecture.stride
        height, width = (max(2, round(side * min(scale, 1) / stride)) * stride for side in canvas or photo)
        return height, width

    @property
    def outpainting_drafts(self) -> int:
        """Fewer than a variation's candidates, since the kept photo leaves less to choose."""
        return max(1, round(self.candidates / 3)) + 1

    @property
    def spots(self) -> int:
        """The unit of how many visible seams `outpaint` and `paint` polish."""
        return self.candidates**2 // 3


FAST = Preset(
    name="fast",
    architecture=Architecture(width=48, depth=4, stride=2, mixer=1, features=64),
    draft_side=52,
    detail=True,
    steps=400,
    mask_steps=75,
    batch=2,
    crop=(0.88, 0.7),
    square_crops=False,
    optimiser="muon",
    rate=1e-2,
    sobel_weight=0.0,
    vgg_weight=0.0,
    layout_every=5,
    schedule="high",
    levels=8,
    collage_side=56,
    candidates=5,
)
QUALITY = Preset(
    name="quality",
    architecture=Architecture(width=64, depth=6, stride=2, mixer=1, features=128),
    draft_side=72,
    detail=True,
    steps=1200,
    mask_steps=240,
    batch=2,
    crop=(0.88, 0.7),
    square_crops=False,
    optimiser="muon",
    rate=8e-3,
    sobel_weight=0.02,
    vgg_weight=0.005,
    layout_every=5,
    schedule="high",
    levels=12,
    collage_side=80,
    candidates=16,
)
PAPER = Preset(
    name="paper",
    architecture=Architecture(width=64, depth=16, stride=1, mixer=3, features=512),
    draft_side=256,
    detail=False,
    steps=50_000,
    mask_steps=10_000,
    batch=1,
    crop=(0.95, 0.95),
    square_crops=True,
    optimiser="adam",
    rate=2e-4,
    sobel_weight=0.2,
    vgg_weight=0.05,
    layout_every=5,
    schedule="cosine",
    levels=50,
    collage_side=80,
    candidates=1,
)
PRESETS = {preset.name: preset for preset in (FAST, QUALITY, PAPER)}
