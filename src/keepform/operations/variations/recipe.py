"""`generate`'s settings, which variations and tiles share."""

from typing import Annotated, Any, Literal

from pydantic import Field

from keepform.declarations.flags import Flag
from keepform.declarations.settings import Index, Recipe, Side, Strength
from keepform.perception.hub import TEXT_MODEL

Words = Annotated[str, Field(pattern=r"\S", max_length=1000)]


class Generate(Recipe):
    index: Index = 0
    size: Annotated[tuple[Side, Side] | None, Flag("Another canvas. The content keeps its size.")] = None
    tile: Annotated[Literal["both", "x", "y"] | None, Flag(name="tile_axis")] = None
    variety: Annotated[Strength, Flag("From 0 (a new layout only) to 1 (bold shapes).")] = 0.5
    full_size: Annotated[bool, Flag("With compact or paper: build at the photo's resolution.")] = False
    keep_light: Annotated[bool, Flag("Leave a tile's uneven light as it is.")] = False
    scale: Annotated[float, Field(ge=0.01, le=8), Flag("The texture's size in a tile: 0.5 halves it.", "S")] = 1.0
    layer: Index = 0  # of a material: the photo, or one of its maps
    sampler: Annotated[Literal["ancestral", "deterministic"], Flag("How the network drafts.")] = "ancestral"
    text: Annotated[Words | None, Flag("Give the pictures a light, weather, season, palette or medium.", "WORDS")] = (
        None
    )
    text_area: Annotated[Literal["all", "auto"], Flag("With compact or paper, auto: where the words pull hardest.")] = (
        "all"
    )
    text_model: Annotated[str, Flag("A CLIP or SigLIP model: hub id or folder.", "ID")] = TEXT_MODEL
    strength: Annotated[Strength, Flag("How far the words may take the picture, from 0 to 1.")] = 0.6

    def flags(self) -> dict[str, Any]:
        flags = super().flags() | {"n": self.index + 1}
        return flags | {"tile": True, "tile_axis": None} if self.tile == "both" else flags
