"""Naming and boxing the things in a picture with DETR (Carion et al., 2020)."""

import numpy as np
from PIL import Image

from keepform.perception.graphs import facts_of, graph_folder
from keepform.perception.runtime import load_graph, pixels_of

SIDE = 700
SURE, LIKELY = 0.8, 0.6  # the second is enough for one more of a kind that is surely there, as in a crowd
NAMELESS = 0.9  # the chance of being a thing at all, from which one of no sure class is kept
MOST = 48  # each costs a run of SAM's decoder


def class_names(name: str) -> list[str]:
    return [label for label in facts_of(graph_folder("detector", name))["labels"] if label != "n/a"]


def detect(image: Image.Image, name: str, device: str | None) -> list[tuple[str, np.ndarray]]:
    """Labels with their boxes, surest first. A box is left, top, right and bottom, as shares of the image.

    A thing that wavers between classes, as most products do, has an empty label.
    """
    graph = load_graph("detector", name, device)
    chances, boxes = graph(pixels_of(image, SIDE))
    classes, scores = chances[:, :-1].argmax(1), chances[:, :-1].max(1)  # the last class is "no object"
    centres, sizes = np.split(boxes, 2, 1)
    boxes = np.hstack([centres - sizes / 2, centres + sizes / 2]).clip(0, 1)
    likely = np.isin(classes, classes[scores > SURE]) & (scores > LIKELY)
    kept: list[int] = []
    for index in sorted(np.flatnonzero(likely).tolist(), key=lambda index: -scores[index]):
        alike = [other for other in kept if classes[other] == classes[index]]
        if scores[index] > SURE or not any(_overlap(boxes[index], boxes[other]) > 0.6 for other in alike):
            kept.append(index)
    named = [(graph.facts["labels"][classes[index]], boxes[index]) for index in kept]
    return [*named, *(("", box) for box in boxes[~likely & (1 - chances[:, -1] > NAMELESS)])][:MOST]


def _overlap(first: np.ndarray, second: np.ndarray) -> float:
    """The share of the smaller box that lies in the other."""
    shared = (np.minimum(first[2:], second[2:]) - np.maximum(first[:2], second[:2])).clip(0)
    return shared.prod() / max(min((box[2:] - box[:2]).prod() for box in (first, second)), 1e-9)
