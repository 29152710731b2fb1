"""`cutout`."""

from typing import Any

import click

from keepform.cli import options
from keepform.cli.bars import run_and_print


@options.picture_command
@options.photo
@click.option("--background", metavar="COLOUR", help="Centre it on this colour, such as white or '#f4f1ea'.")
@click.option("--size", type=options.SIZE, help="Centre it on a canvas of this size. Default, if centred: 1600x1600.")
@click.option("--margin", type=float, metavar="SHARE", help="Free room, of the shorter side. Default: 0.075.")
@click.option("--shadow", is_flag=True, help="Add a soft shadow where it stands.")
@options.together(options.selecting("the object"), options.find)
@click.option("--exact-mask", is_flag=True, help="Leave out the thin parts of the object that its mask missed.")
@options.together(options.output_or_out, options.analysing, options.device, options.force)
def cutout(photo: str, **values: Any) -> None:
    """Cut the main subject, or a selection, out of PHOTO: on transparency, or as a catalogue shot."""
    from keepform.api import cutouts

    run_and_print(cutouts.cutout, photo, options.pop_selection(values), **values)


COMMANDS = [cutout]
