"""The model card beside an adapter."""

from pathlib import Path

from huggingface_hub import ModelCardData

from keepform.declarations.training import TrainingSettings
from keepform.files.atomic import write_file
from keepform.subject.adapters import Provenance
from keepform.subject.backbones import Backbone

CARD = "README.md"
PURPOSES = {
    "edges": "Stage 1. From a photo and a prompt, it draws the target's Canny edges: lines at 0.8 on 0.2.",
    "render": "Stage 2. From a photo, a prompt and a white on black edge map, in that order, it renders the picture.",
    "direct": "The one-stage baseline. From a photo and a prompt, it renders the picture.",
}
TEMPLATE = """---
{header}
---

# keepform {p.stage} adapter for {p.backbone}

A LoRA for subject-driven generation. {purpose}

```
keepform subject generate photo.jpg "this can on a mossy rock" --backbone BACKBONE --adapters FOLDER
```

It is also an ordinary diffusers LoRA for `load_lora_weights`; pass the pipeline `max_sequence_length={p.text_tokens}`.

| | |
|---|---|
| Base model | {p.backbone} ({p.family}) |
| Base model's licence | {licence} |
| Rank and alpha | {s.rank} |
| Training | {p.steps} steps of {s.batch} pairs at {p.resolution} px, {s.optimizer} at {s.rate:g}, seed {s.seed} |

This adapter derives from the base model, so read that licence before you use or share it.
"""


def write_card(folder: Path, backbone: Backbone, provenance: Provenance, settings: TrainingSettings) -> None:
    licence = backbone.files.licence()
    header = ModelCardData(
        base_model=backbone.name if backbone.files.on_hub else None,
        library_name="diffusers",
        tags=["lora", "keepform"],
        license=licence.get("license"),
        license_name=licence.get("license_name"),
    )
    named = licence.get("license_name") or licence.get("license") or "not stated in its folder: ask its publisher"
    text = TEMPLATE.format(
        header=header.to_yaml(), p=provenance, s=settings, purpose=PURPOSES[provenance.stage], licence=named
    )
    write_file(folder / CARD, text.encode(), force=True)
