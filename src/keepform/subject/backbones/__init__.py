"""The FLUX models, behind one interface."""

from keepform.subject.backbones.base import Backbone, Conditions, Text
from keepform.subject.backbones.catalog import DEFAULT, DEFAULT_FOR_TRAINING, BackboneSource, open_backbone
from keepform.subject.backbones.memory import Runtime, Workload

__all__ = [
    "DEFAULT",
    "DEFAULT_FOR_TRAINING",
    "Backbone",
    "BackboneSource",
    "Conditions",
    "Runtime",
    "Text",
    "Workload",
    "open_backbone",
]
