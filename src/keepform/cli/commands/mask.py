"""`mask`."""

from typing import Any

import click

from keepform.cli import options
from keepform.cli.bars import printing_paths, progress_bars


@options.picture_command
@options.photo
@click.option("--mask", metavar="FILE", help="Start from this mask, to see how it is read or to change it.")
@click.option("--exact-mask", is_flag=True, help="Select the thing alone, without what it wears or holds.")
@options.together(
    options.find, options.prompt, options.output_or_out, options.force, options.analysing(), options.device
)
def mask(photo: str, find: tuple[str, ...], **values: Any) -> None:
    """Select an object in PHOTO; with no point or box, everything in front. Writes a mask and an overlay."""
    from keepform.api.mask import mask, mask_paths

    with printing_paths() as paths, progress_bars() as progress:
        returned = mask(photo, find=find or None, progress=progress, **values)
        paths.extend(returned if isinstance(returned, list) else mask_paths(values["output"], photo))


COMMANDS = [mask]
