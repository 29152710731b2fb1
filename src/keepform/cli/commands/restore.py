"""`restore`."""

from typing import Any

import click

from keepform.cli import options
from keepform.cli.bars import run_and_print


@options.picture_command
@options.photo
@click.argument("picture")
@click.option("--mask", metavar="FILE", help="White selects what to restore, in PHOTO. Default: all of its print.")
@click.option("--box", type=options.Numbers("X0,Y0,X1,Y1", "100,80,620,300"), help="A box around it instead.")
@options.together(options.adjusting, options.output_or_out, options.seed, options.force)
def restore(photo: str, picture: str, **values: Any) -> None:
    """Put PHOTO's true lettering, logos and badges back into PICTURE, a generated picture of its subject."""
    from keepform.api import restoring

    run_and_print(restoring.restore, photo, picture, **values)


COMMANDS = [restore]
