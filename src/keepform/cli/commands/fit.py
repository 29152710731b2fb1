"""`fit`."""

from typing import Any

import click

from keepform.cli import options
from keepform.cli.bars import run_and_print


@options.command
@options.photo
@click.option("-o", "--output", metavar="PATH", help="Also save the model: a file if it has a suffix, else a folder.")
@options.together(options.fitting(), options.device, options.force)
@click.option("--mask", metavar="FILE", help="White selects the object that a compact or paper model is to edit.")
@options.together(options.prompt, options.analysing())
def fit(**values: Any) -> None:
    """Fit the model of PHOTO, or of each photo in a folder, ahead of use."""
    from keepform.api.fit import fit

    run_and_print(fit, **values)


COMMANDS = [fit]
