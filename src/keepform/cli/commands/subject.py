"""keepform subject generate | train"""

from collections.abc import Iterator
from typing import Any

import click

from keepform.cli import options
from keepform.cli.bars import progress_bars, run_and_print
from keepform.cli.generated import DeclaredCommand, Decorator, setting_option

COUNT = click.IntRange(min=1)

precision = click.option(
    "--precision",
    type=click.Choice(["bfloat16", "float32"]),
    help="Default: bfloat16, or float32 on a CPU or before Ampere.",
)


@options.group
def subject() -> None:
    """Put a photo's subject in a described scene, with FLUX. Needs a GPU and the 'subject' extra."""


@subject.command(pipes=True)
@click.argument("photo")
@click.argument("prompt")
@options.output
@click.option("--backbone", metavar="ID", help="A hub id or a folder. Default: black-forest-labs/FLUX.2-klein-4B.")
@click.option("--adapters", metavar="DIR", help="What `subject train` wrote. Without it, one stage runs.")
@click.option("--edges", metavar="FILE", help="Render from this edge map: white lines on black.")
@click.option("--edges-only", is_flag=True, help="Stop at the edge map, to edit it and pass it to --edges.")
@click.option("--direct", is_flag=True, help="One stage, with the direct adapter if --adapters holds one.")
@click.option("--size", type=options.SIZE, help="Default: the photo's, shrunk to the model's resolution.")
@click.option("--steps", type=COUNT, help="For each stage. Default: 4 on klein, 50 on klein-base, 28 on FLUX.1.")
@click.option("--guidance", type=float, help="Default: 4 on klein-base, 3.5 on FLUX.1. klein has none.")
@click.option("--best-of", type=COUNT, default=1, metavar="N", help="Keep the most faithful of N seeds.")
@click.option("--encoder", metavar="ID", default="facebook/dinov2-small", help="The DINO model for --best-of.")
@click.option("--restore/--no-restore", default=True, help="Put the photo's own lettering back. On by default.")
@options.seed
@options.device
@precision
@options.quantize
@click.option(
    "--offload",
    type=click.Choice(["auto", "none", "model", "layers"]),
    default="auto",
    help="Keep everything, one model, or one layer on the GPU. Default: the most that fits.",
)
@options.force
def generate(photo: str, prompt: str, output: str | None, force: bool, **choices: Any) -> None:
    """Render PHOTO's subject in the scene that PROMPT describes, and save its edge map beside it.

    \b
    keepform subject generate can.jpg "this can on a mossy rock" -o rock.png
    """
    from keepform.api.subjects import write_subjects

    run_and_print(write_subjects, photo, prompt, output or ".", force, **choices)


def _weights(context: click.Context, parameter: click.Parameter, value: str | None) -> list[float] | None:
    try:
        return None if value is None else [float(part) for part in value.replace("/", ",").split(",")]
    except ValueError:
        raise click.BadParameter(f"{value!r} is not a list of weights. Write it like 80,20.") from None


def _training_options() -> Iterator[Decorator]:
    from keepform.declarations.training import TrainingSettings

    for name in TrainingSettings.model_fields:
        yield from setting_option(TrainingSettings, name)


@subject.command(cls=DeclaredCommand, declared=_training_options, context_settings={"show_default": True})
@click.argument("pairs", nargs=-1, required=True)
@click.option("-o", "--output", metavar="DIR", default="adapters", help="Gets one subfolder a stage.")
@click.option(
    "--stage",
    type=click.Choice(["both", "edges", "render", "direct"]),
    default="both",
    help="edges is stage 1, render is stage 2, and direct is the one-stage baseline.",
)
@click.option("--backbone", metavar="ID", help="A hub id or a folder. Default: black-forest-labs/FLUX.2-klein-base-4B.")
@click.option("--lettered", metavar="FILE", help="Pairs with lettering, drawn a fifth of the time.")
@click.option("--mix", metavar="W,W", callback=_weights, help="A weight a pair file, --lettered last, like 80,20.")
@click.option("--checkpointing/--no-checkpointing", default=True, help="Recompute activations, to save memory.")
@click.option("--cache/--no-cache", default=True, help="Encode pairs once, onto disk, to free the GPU of encoders.")
@click.option("--validation", metavar="FILE", help="Held-out pairs; the first 4 are watched. Default: training pairs.")
@click.option("--resume", is_flag=True, help="Go on from the last checkpoint, if there is one.")
@options.seed
@options.device
@precision
@options.quantize
@options.force
def train(pairs: tuple[str, ...], output: str, **choices: Any) -> None:
    """Train the two stages' adapters on PAIRS: JSON Lines files with source, target and prompt.

    \b
    keepform subject train pairs.jsonl -o adapters
    accelerate launch --multi_gpu -m keepform subject train pairs.jsonl -o adapters
    """
    from keepform import subject

    with progress_bars() as progress:
        click.echo(subject.train(pairs, output, progress=progress, **choices))


COMMANDS = [subject]
