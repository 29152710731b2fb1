"""`mask`, `move`, `remove` and `reshape`."""

from typing import Any

import click

from keepform.cli import options
from keepform.cli.bars import printing_paths, progress_bars, run_and_print
from keepform.errors import InputError

shadow = options.together(
    click.option("--shadow", metavar="FILE", help="A mask of the shadow, where it is not found by itself."),
    click.option("--no-shadow", is_flag=True, help="Leave the shadow where it is."),
    click.option("--exact-mask", is_flag=True, help="Leave behind the thin parts of the object that its mask missed."),
)


def _with_shadow(values: dict[str, Any]) -> dict[str, Any]:
    given, leave = values.pop("shadow"), values.pop("no_shadow")
    if given and leave:
        raise InputError("--shadow and --no-shadow contradict each other. Give one.")
    return values | {"shadow": given or not leave}


@options.picture_command
@options.photo
@click.option("--mask", metavar="FILE", help="Start from this mask, to see how it is read or to change it.")
@options.together(options.find, options.prompt, options.analysing, options.output_or_out, options.device, options.force)
def mask(photo: str, **values: Any) -> None:
    """Select an object in PHOTO; with no point or box, its main subject. Writes a mask and an overlay."""
    from keepform.api import objects

    with printing_paths() as paths, progress_bars() as progress:
        returned = objects.mask(photo, progress=progress, **values)
        paths.extend(returned if isinstance(returned, list) else objects.mask_paths(values["output"], photo))


@options.picture_command
@options.photo
@click.option("--mask", "masks", metavar="FILE", multiple=True, help="White selects the object. Repeat for several.")
@options.find
@options.prompt
@click.option("--by", type=options.Numbers("DX,DY", "-40,0"), multiple=True, help="Repeat for several places.")
@click.option("--scale", type=float, multiple=True, metavar="S", help="Times its size.")
@options.anchor
@click.option("--rotate", type=float, multiple=True, metavar="DEG", help="Clockwise.")
@click.option("--flip", is_flag=True, help="Mirror it left to right.")
@click.option("--copy", is_flag=True, help="Keep the original too.")
@options.together(shadow, options.editing)
def move(photo: str, masks: tuple[str, ...], **values: Any) -> None:
    """Shift, scale, turn, flip or copy objects in PHOTO."""
    from keepform.api import objects

    selections = [options.pop_selection(values | {"mask": one}) for one in masks or [None]]
    options.pop_selection(values)
    given = {key: value for key, value in _with_shadow(values).items() if value != ()}
    run_and_print(objects.move, photo, selections, **given)


@options.picture_command
@options.photo
@options.selecting("the object")
@options.find
@click.option("--clear", is_flag=True, help="Instead, fill the transparent parts of PHOTO.")
@options.together(shadow, options.editing)
def remove(photo: str, **values: Any) -> None:
    """Remove an object and its shadow from PHOTO."""
    from keepform.api import objects

    run_and_print(objects.remove, photo, options.pop_selection(values), **_with_shadow(values))


@options.picture_command
@options.photo
@click.option("--to", required=True, metavar="FILE", help="A mask of the new outline.")
@options.together(options.selecting("the object"), options.editing)
def reshape(photo: str, **values: Any) -> None:
    """Give an object in PHOTO a new outline."""
    from keepform.api import objects

    run_and_print(objects.reshape, photo, options.pop_selection(values), **values)


COMMANDS = [mask, move, remove, reshape]
