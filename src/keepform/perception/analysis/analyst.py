"""A photo's analysis, each part of which is read from the cache or computed when it is first asked for."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
from PIL import Image

from keepform.files.picture import Picture
from keepform.imaging.resampling import resized
from keepform.perception.analysis import detect, store
from keepform.perception.analysis.findings import GRID, Thing
from keepform.perception.analysis.labels import FIGURES, OBJECT
from keepform.perception.analysis.models import DEFAULTS, Models
from keepform.perception.analysis.saliency import border_contrast, colour_features, surfaces_of
from keepform.perception.detection import detect as detect_boxes
from keepform.perception.foreground import foreground_chances
from keepform.perception.graphs import ARCHITECTURES, graph_folder, revision_of
from keepform.perception.hub import ENCODER, Unavailable
from keepform.perception.patches import patch_features
from keepform.perception.probe import kind_shares
from keepform.perception.sam import EmbeddedImage
from keepform.progress import Progress, Step, silent, warn

VERSION = 7  # raise it when a part would come out differently
WORKING_SIZE = (1024, 1024)  # as large as any of the models sees
FRONT_SIDE = 768  # of the 1024 that IS-Net was trained at: half of the work, and as often right

Value = TypeVar("Value")


class once(Generic[Value]):
    """As `cached_property`, but a second thread waits for the first one's answer, and for no other photo's."""

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, analyst: Any, owner: type) -> Value:
        if analyst is None:
            return self  # type: ignore[return-value]
        with analyst.locks[name := self._compute.__name__]:
            if name not in vars(analyst):
                vars(analyst)[name] = self._compute(analyst)
            return vars(analyst)[name]


def working_image(picture: Picture) -> Image.Image:
    """What the models see."""
    image = picture.rgb()
    image.thumbnail(WORKING_SIZE)
    return image


class Analyst:
    def __init__(self, photo: Picture, models: Models, device: str | None = None, progress: Progress = silent) -> None:
        self.photo, self.models, self.device, self.progress = photo, models, device, progress
        self.locks: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self._had: dict[str, bool] = {}

    @property
    def ran(self) -> Models | None:
        """The models, less those that were wanted and could not be had. None if there are some and none was wanted."""
        if self.models and not self._had:
            return None
        return {role: name for role, name in self.models.items() if self._had.get(role, True)}

    def model(self, role: str) -> str | None:
        """The role's model, fetched and exported. Only a default that cannot be had is done without."""
        with self.locks[role]:
            if role in self.models and role not in self._had:
                self._had[role] = self._is_at_hand(role)
        return self.models[role] if self._had.get(role) else None

    @contextmanager
    def alongside(self, *parts: str) -> Iterator[Executor]:
        """Computes these parts, by name, on another thread while the block runs. Yields that thread, for more work."""
        for role in dict.fromkeys(role for part in parts for role in ROLES[part]):
            self.model(role)  # here, where Ctrl-C reaches a download
        with ThreadPoolExecutor(1, "keepform-analysis") as pool:
            futures = [pool.submit(getattr, self, part) for part in parts]
            try:
                yield pool
            except BaseException:
                pool.shutdown(cancel_futures=True)
                raise
        for future in futures:
            future.result()

    @once
    def image(self) -> Image.Image:
        return working_image(self.photo)

    @once
    def sam(self) -> EmbeddedImage | None:
        return EmbeddedImage(self.image, name, self.device) if (name := self.model("segmenter")) else None

    @once
    def features(self) -> np.ndarray:
        """DINOv2's grid over the photo or, without it, one of colour and texture."""
        name = self.model("encoder")
        return patch_features(self.image, name, self.device) if name else colour_features(self.image)

    @once
    def kinds(self) -> dict[str, np.ndarray]:
        """The chances of sky, water and the probe's other kinds. Empty without the default encoder."""
        return kind_shares(self.features) if self.model("encoder") == ENCODER else {}

    @once
    def boxes(self) -> list[tuple[str, np.ndarray]]:
        """The detector's labels and boxes, surest first."""

        def compute() -> store.Part:
            found = detect_boxes(self.image, name, self.device) if (name := self.model("detector")) else []
            return {"boxes": np.array([box for _, box in found], np.float32)}, [label or OBJECT for label, _ in found]

        arrays, labels = self._kept("boxes", compute)
        return list(zip(labels, arrays["boxes"], strict=True))

    @once
    def front(self) -> np.ndarray | None:
        """The foreground model's chances over `image`, if that model can be had."""
        if not (name := self.model("foreground")):
            return None
        compute = lambda: np.rint(255 * foreground_chances(self.image, name, self.device, FRONT_SIDE))  # noqa: E731
        return self._array("front", lambda: compute().astype(np.uint8)) / np.float32(255)

    @once
    def saliency(self) -> np.ndarray:
        """H x W, from 0 for what is like the photo's border to about 1."""
        return self._array("saliency", lambda: border_contrast(self.features))

    @once
    def surfaces(self) -> np.ndarray:
        """H x W x K: features that are near within a surface, and about 1 apart between two."""
        return self._array("surfaces", lambda: surfaces_of(self.features))

    @once
    def detected(self) -> list[Thing]:
        """The things that the detector finds."""
        return self._things("detected", lambda: detect.named_things(self.boxes, self.sam if self.boxes else None))

    @once
    def unnamed(self) -> list[Thing]:
        """The other things that stand out."""

        def compute() -> list[Thing]:
            regions = detect.unexplained_regions(self.saliency, self.detected)
            things = detect.unnamed_things(regions, self.sam if regions else None)
            return detect.label_landforms(things, self.kinds["rock"]) if things and self.kinds else things

        return self._things("unnamed", compute)

    @once
    def lettering(self) -> list[Thing]:
        return self._things("lettering", lambda: detect.lettering(self.image) if self.model("reader") else [])

    @property
    def things(self) -> list[Thing]:
        return self.detected + self.unnamed + self.lettering

    @property
    def objects(self) -> list[Thing]:
        return [one for one in self.detected + self.unnamed if not one.is_backdrop]

    def main_subject(self) -> Thing | None:
        """The object that holds the most saliency, counting the middle of the photo most."""
        y, x = np.meshgrid(*(np.linspace(-1, 1, side) for side in GRID), indexing="ij")
        weight = np.square(resized(self.saliency, GRID)) * np.exp(-(x**2 + y**2))
        return max(self.objects, key=lambda one: weight[one.mask].sum(), default=None)

    def under(self, point: np.ndarray) -> Thing | None:
        """The detected thing at (x, y), in shares: a person and not their tie, but a spoon and not its dish."""
        row, column = (point[::-1] * GRID).astype(int)
        there = (one for one in self.detected if one.outlined and not one.is_backdrop and one.mask[row, column])
        return min(there, key=lambda one: (one.label not in FIGURES, one.mask.sum()), default=None)

    def path_of(self, part: str) -> Path | None:
        """Where the cache keeps a part. One that no model made is not kept."""
        models = {role: name for role in ROLES[part] if (name := self.model(role))}
        revisions = {role: revision_of(role, name) if role in ARCHITECTURES else name for role, name in models.items()}
        return store.path_of(part, VERSION, self.photo.digest, revisions) if models else None

    def _array(self, part: str, compute: Callable[[], np.ndarray]) -> np.ndarray:
        return self._kept(part, lambda: ({part: compute()}, []))[0][part]

    def _things(self, part: str, compute: Callable[[], list[Thing]]) -> list[Thing]:
        """They are rounded as in the cache, so that a first run and a second agree."""
        return store.unpack_things(self._kept(part, lambda: store.pack_things(compute())))

    def _kept(self, part: str, compute: Callable[[], store.Part]) -> store.Part:
        if not (path := self.path_of(part)):
            return compute()
        if (found := store.read_part(path)) is None:
            with self._announced():
                store.write_part(path, found := compute(), self.photo.name)
        return found

    @contextmanager
    def _announced(self) -> Iterator[None]:
        """Reports one task, however many parts are being computed at once."""
        is_first = self.locks["announcing"].acquire(blocking=False)
        try:
            if is_first:
                self.progress(Step(f"Looking at {self.photo.name}", 0, 1))
            yield
            if is_first:
                self.progress(Step(f"Looking at {self.photo.name}", 1, 1))
        finally:
            if is_first:
                self.locks["announcing"].release()

    def _is_at_hand(self, role: str) -> bool:
        try:
            return role not in ARCHITECTURES or bool(graph_folder(role, self.models[role], self.progress))
        except Unavailable:
            if self.models[role] != DEFAULTS[role]:
                raise
        remark = (
            f"Without {self.models[role]}, things can be missed, cut or repeated: "
            "run `keepform cache fetch` while online."
        )
        warn(self.progress, remark)
        return False


# The models on which each part depends.
ROLES = {
    "sam": ("segmenter",),
    "features": ("encoder",),
    "saliency": ("encoder",),
    "surfaces": ("encoder",),
    "front": ("foreground",),
    "boxes": ("detector",),
    "detected": ("detector", "segmenter"),
    "unnamed": ("detector", "segmenter", "encoder"),
    "lettering": ("reader",),
}
