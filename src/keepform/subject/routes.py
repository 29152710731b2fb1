"""Which way a request runs, given the adapters at hand."""

from collections.abc import Collection
from dataclasses import dataclass

from keepform.errors import InputError
from keepform.subject.backbones import Backbone


@dataclass(frozen=True)
class Route:
    predicts_edges: bool
    renders: bool
    renderer: str | None  # the adapter that renders, if any
    way: str

    @property
    def stages(self) -> list[str]:
        """The adapters that run."""
        return ["edges"] * self.predicts_edges + ([self.renderer] if self.renderer else [])


def choose_route(
    backbone: Backbone, stages: Collection[str], inputs: Collection[str], *, edges_only: bool, direct: bool
) -> Route:
    photo, edges = "photo" in inputs, "edges" in inputs
    if edges and (edges_only or direct):
        raise InputError(f"--edges cannot go with {'--direct' if direct else '--edges-only'}. Leave one out.")
    if not photo and not edges:
        return Route(False, True, None, "From the prompt alone, with no adapter; the edges are the result's own.")
    stages = stages if photo else ()  # every adapter was trained with a photo
    predicts = "edges" in stages and not edges and not direct
    if predicts and edges_only:
        return Route(True, False, None, "Stage 1 only: its adapter predicted the edges.")
    if predicts or edges:
        origin = "Two stages: stage 1's adapter predicted the edges" if predicts else "From the given edges"
        if "render" in stages:
            return Route(predicts, True, "render", f"{origin}; stage 2's adapter rendered them.")
        route = Route(predicts, True, None, f"{origin}; with no stage 2 adapter, they were one more reference.")
    elif "direct" in stages:
        return Route(False, True, "direct", "One stage, with the direct adapter; the edges are the result's own.")
    elif "render" in stages and not direct:
        raise InputError("--adapters holds stage 2 but not stage 1. Give --edges, or train it with --stage edges.")
    else:
        route = Route(False, True, None, "One stage, with no adapter; the edges are the result's own.")
    if not backbone.takes_references:
        raise InputError(
            f"{backbone.name} cannot render from a picture without an adapter for it. Give --adapters from "
            "`keepform subject train`, or use FLUX.2 klein or FLUX.1-Kontext-dev as --backbone."
        )
    return route
