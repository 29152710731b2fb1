"""Presets are data: one network class and one trainer serve them all."""

from dataclasses import dataclass, replace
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
    frequency: float = 30.0  # the highest deviation of their frequencies at the start
    skip: bool = False  # let a learnt share of the noisy image into the output

    @property
    def large(self) -> bool:
        """The paper's own blocks take all the cores, and hours or days to fit."""
        return self.mixer > 1


@dataclass(frozen=True)
class Preset:
    """Models store theirs whole. A field's default is what a file that lacks the field means."""

    name: str
    architecture: Architecture
    # What the network sees.
    draft_side: int  # the side of a square of the draft's area; for a large network, the longer side
    detail: bool  # rebuild drafts at full resolution, and draft texture energy along with colour to that end
    # Fitting.
    steps: int
    mask_steps: int  # of the model that renders a mask's layout
    batch: int
    crop: tuple[float, float]  # share of height and width. Tall crops keep the sky up; narrow ones give variety
    square_crops: bool
    optimiser: Literal["muon", "adam"]
    rate: float
    sobel_weight: float
    vgg_weight: float
    layout_every: int  # one step in this many sees the layout. With 0 none does, and layouts get a model of their own
    # Sampling.
    schedule: Literal["high", "cosine"]  # "high" is geometric over `noise`
    levels: int
    candidates: int  # the effort spent on each picture: about the number of drafts that it may take
    noise: tuple[float, float] = (14.0, 0.4)  # the highest and lowest sigma
    aligned_crops: bool = False  # to the stride, so that each patch is learnt in one phase and not in all
    heights: bool = False  # tell the network each row's height, so that small crops still keep the sky up
    log_loss: bool = False  # the logarithm of each crop's loss, so that every noise level counts alike
    splices: float = 0.0  # the share of crops that join two places of the photo, which teaches new neighbours

    def draft_shape(self, photo: Shape, canvas: Shape | None = None) -> Shape:
        """The size at which the network sees the photo, or a canvas on which the photo's content keeps its size."""
        side = max(photo) if self.architecture.large else side_of(photo)
        scale, stride = max(self.draft_side / side, SHORTEST_SIDE / min(photo)), self.architecture.stride
        height, width = (max(2, round(side * min(scale, 1) / stride)) * stride for side in canvas or photo)
        return height, width

    @property
    def slow(self) -> bool:
        """Whether a fit takes minutes or more, so that it is forecast and must be saved."""
        return not self.detail

    @property
    def layouts_only(self) -> bool:
        return self.layout_every == 1

    def for_layouts(self) -> "Preset":
        """That of a model which sees the layout at every step.

        It has to recall each pixel from that pixel's vector alone, however the object is turned. So it works on every
        pixel, from small crops, and gets no skip and no fine noise to copy from.
        """
        network = replace(self.architecture, width=64, depth=2, stride=1, features=256, frequency=80.0, skip=False)
        return replace(
            self,
            architecture=network,
            steps=self.mask_steps,
            layout_every=1,
            crop=(0.5, 0.5),
            noise=(40.0, 2.0),
            vgg_weight=0.25,
            splices=0.0,
            levels=4,
            heights=False,
            rate=5e-3,
        )

    @property
    def drafts(self) -> int:
        """Of the candidates, those that one attempt at a picture compares before the critic sees the best."""
        return 1 + self.candidates // 4

    @property
    def attempts(self) -> int:
        """How often a picture is drawn at most, while the critic faults it."""
        return 2 + self.candidates // 3

    @property
    def limit(self) -> float:
        """The critic's `worst` up to which a picture is not drawn again."""
        return 0.2 if self.candidates > 8 else 0.24


FAST = Preset(
    name="fast",
    architecture=Architecture(width=48, depth=4, stride=2, mixer=1, features=64, skip=True),
    draft_side=60,
    detail=True,
    steps=400,
    mask_steps=0,
    batch=1,
    crop=(0.92, 0.45),
    square_crops=False,
    optimiser="muon",
    rate=4.5e-3,
    sobel_weight=0.0,
    vgg_weight=0.0,
    layout_every=0,
    schedule="high",
    levels=8,
    candidates=5,
    noise=(20.0, 0.2),
    aligned_crops=True,
    log_loss=True,
)
QUALITY = replace(
    FAST,
    name="quality",
    architecture=replace(FAST.architecture, width=64, depth=6),
    draft_side=72,
    steps=2500,
    crop=(0.92, 0.6),
    rate=3e-3,
    levels=12,
    candidates=16,
)
COMPACT = replace(
    QUALITY,
    name="compact",
    architecture=replace(QUALITY.architecture, width=128, stride=4, features=16, frequency=3.0),
    draft_side=128,
    detail=False,
    steps=8000,
    mask_steps=2000,
    crop=(0.6, 0.5),
    rate=2.5e-3,
    sobel_weight=1.0,
    levels=40,
    candidates=3,
    noise=(12.0, 0.06),
    heights=True,
    splices=0.35,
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
    candidates=1,
)
PRESETS = {preset.name: preset for preset in (FAST, QUALITY, COMPACT, PAPER)}
