"""This object in a described scene: predict the picture's edges, then render them, on one frozen FLUX backbone."""

from keepform.errors import require_extra

require_extra("subject", "diffusers", "peft", "accelerate", needed_by="Subject-driven generation")

from keepform.subject.generation import generate, replay  # noqa: E402
from keepform.subject.pipeline import SubjectPipeline  # noqa: E402
from keepform.subject.results import SubjectResult  # noqa: E402
from keepform.subject.training.run import train  # noqa: E402

__all__ = ["SubjectPipeline", "SubjectResult", "generate", "replay", "train"]
