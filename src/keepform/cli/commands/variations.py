"""`generate`, `fit` and `replay`."""

import os
from pathlib import Path
from typing import Any, cast

import click

from keepform.cli import options
from keepform.cli.bars import printing_paths, progress_bars, run_and_print
from keepform.errors import InputError


@options.picture_command
@options.photo
@click.option("-n", "count", type=int, default=4, show_default=True, help="How many pictures.")
@click.option("--size", type=options.SIZE, help="Another canvas. The content keeps its size.")
@click.option("--tile", "tile_both", is_flag=True, help="Repeat seamlessly in both directions.")
@click.option("--tile-axis", type=click.Choice(["x", "y"]), help="Repeat seamlessly in this direction only.")
@click.option("--variety", type=float, default=0.5, show_default=True, help="From 0 (rearranged) to 1 (bold shapes).")
@click.option("--full-size", is_flag=True, help="With compact or paper: build at the photo's resolution.")
@click.option("--map", "maps", metavar="FILE", multiple=True, help="A map to tile alike, such as normals. Repeatable.")
@click.option("--keep-light", is_flag=True, help="Leave a tile's uneven light as it is.")
@click.option("--sampler", type=click.Choice(["ancestral", "deterministic"]), default="ancestral", show_default=True)
@click.option("--text", metavar="WORDS", help="Steer the pictures with words: a light, a weather, a season or a style.")
@click.option("--region", metavar="FILE", help="A mask of where the words apply.")
@click.option("--text-area", type=click.Choice(["all", "auto"]), default="all", help="auto: where they pull hardest.")
@click.option("--text-model", metavar="ID", help="A CLIP or SigLIP model: hub id or folder.")
@options.strength("How far the words may take the picture")
@click.option("--sheet", metavar="FILE", help="Also write a contact sheet, which shows tiles repeated.")
@options.selecting("a subject to keep whole")
@options.editing
def generate(photo: str, count: int, tile_both: bool, tile_axis: str | None, sheet: str | None, **values: Any) -> None:
    """Make variations of PHOTO, or of each photo in a folder."""
    import numpy as np

    from keepform.api.common import Options
    from keepform.api.variations import variations
    from keepform.files.atomic import check_writable
    from keepform.files.picture import Picture
    from keepform.files.sheets import SIDE, contact_sheet, repeated
    from keepform.files.writing import format_for, write_picture
    from keepform.shards import Shard

    if sheet:
        if os.path.isdir(photo) and Shard.current().count > 1:
            raise InputError("--sheet needs every picture in one process. Add it to a rerun without the launcher.")
        format_for(Path(sheet))
        check_writable([Path(sheet)], values["force"])
    selection, thumbnails = options.pop_selection(values), []
    keys = ["size", "variety", "full_size", "keep_light", "seed", "sampler"]
    keys += ["text", "text_area", "text_model", "strength"]
    settings = {key: values.pop(key) for key in keys} | {"tile": tile_axis or tile_both}
    maps, copies = values.pop("maps"), {"x": (3, 1), "y": (1, 3), None: (3, 3) if tile_both else (1, 1)}[tile_axis]
    with printing_paths() as paths, progress_bars() as progress:
        for result in variations(
            photo,
            count,
            settings,
            selection,
            values.pop("region"),
            cast(Options, values | {"progress": progress}),
            False,
            Path(sheet) if sheet else None,
            maps,
        ):
            paths.append(str(result.path))
            if sheet:
                thumbnails.append(repeated(result.picture.rgb(), copies))
    if sheet:
        pixels = np.asarray(contact_sheet(thumbnails, [Path(path).name for path in paths], side=3 * SIDE))
        write_picture(Picture(pixels), Path(sheet), force=values["force"])
        click.echo(sheet)


@options.command
@options.photo
@options.selecting("the object that a compact or paper model is to edit")
@click.option("-o", "--output", metavar="PATH", help="Also save the model: a file if it has a suffix, else a folder.")
@options.together(options.fitting, options.device, options.force)
def fit(photo: str, **values: Any) -> None:
    """Fit the model of PHOTO, or of each photo in a folder, ahead of use."""
    from keepform.api import variations

    run_and_print(variations.fit, photo, mask=options.pop_selection(values), **values)


@options.picture_command
@click.argument("image")
@click.option("--photo", metavar="PATH", help="The photo, or its folder, if it is not near IMAGE.")
@click.option("--input", "inputs", metavar="PATH", multiple=True, help="Likewise a sketch or another input.")
@click.option("--model", metavar="FILE", help="Likewise a model file.")
@click.option("--text-model", metavar="DIR", help="Likewise a text model's folder.")
@click.option("--detector", metavar="DIR", help="Likewise the analysis's detector.")
@click.option("--encoder", metavar="DIR", help="Likewise its encoder.")
@click.option("--segmenter", metavar="DIR", help="Likewise its segmenter.")
@click.option("--backbone", metavar="DIR", help="For a subject result: its backbone's folder.")
@click.option("--adapters", metavar="DIR", help="For a subject result: its adapters.")
@options.together(options.output_or_out, options.device, options.force)
def replay(image: str, **values: Any) -> None:
    """Make IMAGE, or each result in a folder, again from the recipe it carries."""
    from keepform.api import replaying

    run_and_print(replaying.replay, image, **values)


COMMANDS = [generate, fit, replay]
