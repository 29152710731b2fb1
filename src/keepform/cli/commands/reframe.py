"""`reframe`."""

from typing import Any

import click

from keepform.cli import options
from keepform.cli.bars import run_and_print


@options.picture_command
@options.photo
@click.option("--aspect", metavar="W:H", multiple=True, help="A shape, at the photo's own scale. Repeat for more.")
@click.option("--size", type=options.SIZE, multiple=True, help="A shape, resampled to this size. Repeat for more.")
@click.option("--space", type=click.Choice(["top", "bottom", "left", "right"]), help="Leave calm room for a headline.")
@options.selecting("a subject to keep whole")
@options.together(options.output_or_out, options.seed, options.analysing, options.device, options.force)
def reframe(photo: str, **values: Any) -> None:
    """Fit PHOTO to other shapes, keeping its people, products and lettering whole.

    \b
    keepform reframe photo.jpg --aspect 16:9 --aspect 9:16 --size 1080x1080
    """
    from keepform.api import reframing

    run_and_print(reframing.reframe, photo, mask=options.pop_selection(values), **values)


COMMANDS = [reframe]
