"""`studio`."""

from typing import Any

import click

from keepform.cli import options
from keepform.perception.hub import SEGMENTER


@options.command
@click.argument("photo", required=False)
@click.option("--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="Default: any free one.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@click.option("--workspace", metavar="DIR", help="Where photos and results are kept. Default: your data folder.")
@click.option("--preset", type=options.PRESET, help="Default: fast. compact and paper apply to Vary alone.")
@click.option("--fit-steps", type=int, metavar="N", help="Fit for this many steps instead of the preset's.")
@click.option("--segmenter", default=SEGMENTER, metavar="ID", help="The SAM 2 model for clicks.")
@click.option("--backbone", metavar="ID", help="For the subject view: a FLUX model's hub id or folder.")
@click.option("--adapters", metavar="DIR", help="For the subject view: what `subject train` wrote.")
@options.quantize
@options.device
def studio(photo: str | None, no_browser: bool, **values: Any) -> None:
    """Open a page in the browser to edit PHOTO, or any photo dropped on it."""
    from keepform.studio import serve

    serve(photo, browser=not no_browser, **values)


COMMANDS = [studio]
