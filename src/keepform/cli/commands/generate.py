"""`generate`."""

from typing import Any

import click

from keepform.cli.generated import OperationCommand


@click.command(cls=OperationCommand)
@click.option("-n", type=int, default=4, show_default=True, help="How many pictures.")
@click.option("--tile", is_flag=True, help="Repeat seamlessly in both directions.")
@click.option("--tile-axis", type=click.Choice(["x", "y"]), help="Repeat seamlessly in this direction only.")
@click.option("--sheet", metavar="FILE", help="Also write a contact sheet, which shows tiles repeated.")
def generate(tile_axis: str | None = None, **keywords: Any) -> dict[str, Any]:
    """Make variations of PHOTO, or of each photo in a folder."""
    return keywords | {"tile": tile_axis or keywords["tile"]}


COMMANDS = [generate]
