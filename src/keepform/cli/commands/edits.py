"""`outpaint`, `paint`, `harmonize`, `stylize` and `place`."""

from typing import Any

import click

from keepform.cli import options
from keepform.cli.bars import run_and_print


@options.picture_command
@options.photo
@click.option("--size", type=options.SIZE, help="The new canvas.")
@click.option("--aspect", metavar="W:H", help="Instead, the least canvas of this shape, such as 16:9.")
@click.option("--at", type=options.Numbers("X,Y", "200,0", int), help="The photo's top-left corner. Default: centred.")
@options.together(options.selecting("a subject not to repeat"), options.editing)
def outpaint(photo: str, **values: Any) -> None:
    """Continue PHOTO over a larger canvas."""
    from keepform.api import edits

    run_and_print(edits.outpaint, photo, mask=options.pop_selection(values), **values)


@options.picture_command
@options.photo
@click.argument("sketch")
@options.together(options.strength("How closely to follow the sketch"), options.editing)
def paint(photo: str, sketch: str, **values: Any) -> None:
    """Make SKETCH, a colour sketch or a cut-and-paste edit of PHOTO, look natural."""
    from keepform.api import edits

    run_and_print(edits.paint, photo, sketch, **values)


@options.picture_command
@click.argument("photo", metavar="[PHOTO] COMPOSITE")
@click.argument("composite", required=False, metavar="")
@options.selecting("the pasted object")
@click.option(
    "--medium",
    type=click.Choice(["auto", "photo", "painting"]),
    default="auto",
    help="photo matches light, focus and grain; painting repaints. Default: auto.",
)
@options.together(options.strength("How much of its own look the object gives up"), options.editing)
def harmonize(photo: str, composite: str | None, **values: Any) -> None:
    """Make an object pasted into COMPOSITE belong there. PHOTO is the scene without it, if you have that."""
    from keepform.api import edits

    run_and_print(edits.harmonize, photo, composite, options.pop_selection(values), **values)


@options.picture_command
@options.photo
@click.argument("content")
@options.together(options.strength("How far the style may depart from the content"), options.editing)
def stylize(photo: str, content: str, **values: Any) -> None:
    """Repaint CONTENT in the strokes and colours of PHOTO."""
    from keepform.api import edits

    run_and_print(edits.stylize, photo, content, **values)


@options.picture_command
@options.photo
@click.argument("subject")
@options.selecting("the object in SUBJECT. Default: its main subject")
@click.option("--at", type=options.POINT, help="Where it stands: the middle of its base.")
@click.option("--scale", type=float, metavar="S", help="Times its own size. Default: to fill 45% of the photo's side.")
@click.option("--no-shadow", is_flag=True, help="Add no contact shadow.")
@options.together(options.strength("How far its light and colour follow the scene's"), options.editing)
def place(photo: str, subject: str, no_shadow: bool, **values: Any) -> None:
    """Cut the object out of SUBJECT and stand it in PHOTO."""
    from keepform.api import edits

    run_and_print(edits.place, photo, subject, options.pop_selection(values), shadow=not no_shadow, **values)


COMMANDS = [outpaint, paint, harmonize, stylize, place]
