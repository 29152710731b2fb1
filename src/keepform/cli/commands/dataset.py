"""`keepform dataset`."""

import json
from typing import TYPE_CHECKING, Any

import click

from keepform.cli import options
from keepform.cli.bars import progress_bars

if TYPE_CHECKING:
    from keepform.dataset import Endpoint, LocalModel, Summary
    from keepform.progress import Progress

PAIRS_OUTPUT = "A pair file if it ends in .jsonl, else a folder for pairs.jsonl."
MAKER_FLAGS = ("model", "endpoint", "option")
POSITIVE = click.IntRange(1)

confidence = click.option(
    "--confidence",
    type=click.FloatRange(0, 1),
    default=0.9,
    show_default=True,
    help="Every line must be read this surely.",
)
page_rows = click.option(
    "--page-rows", type=click.IntRange(0), default=48, show_default=True, help="Pairs on the page for each verdict."
)


def maker_options(role: str, does: str) -> Any:
    return options.together(
        click.option(
            f"--{role}-model",
            metavar="ID",
            help=f"The model that {does}: a diffusers name or folder, or the endpoint's name for it. "
            "Default: FLUX.2 klein.",
        ),
        click.option(
            f"--{role}-endpoint",
            metavar="URL",
            help=f"Ask this OpenAI-compatible service instead. Its key is read from KEEPFORM_{role.upper()}_KEY.",
        ),
        click.option(
            f"--{role}-option",
            metavar="NAME=VALUE",
            multiple=True,
            help="A field for each request, or an argument for the pipeline. May be repeated.",
        ),
    )


@options.group
def dataset() -> None:
    """Build, filter and import training pairs for `keepform subject train`."""


@dataset.command()
@click.option("-o", "--output", metavar="PATH", required=True, help=f"{PAIRS_OUTPUT} Pictures go beside it.")
@click.option("-n", "--count", type=POSITIVE, help="Subjects. Default: all that were given, or 16 built-in ones.")
@click.option("--views", type=POSITIVE, help="Pairs for each subject. Default: 2 turns, or every scene of --distil.")
@click.option("--language", type=click.Choice(["both", "en", "zh"]), default="both", help="Of the built-in lettering.")
@click.option("--prompts", metavar="FILE", help="Draw the subjects from your own prompts, one a line.")
@click.option("--photos", metavar="PATH", help="Start from a folder of photos, or from one.")
@click.option("--caption", default="A photo of this item.", help="The prompt for photos that have no NAME.txt.")
@click.option("--pairs", metavar="FILE", help="Add turned views to this pair file.")
@click.option("--distil", "--distill", metavar="FILE", help="Scenes, one a line, for the view model to teach.")
@maker_options("image", "draws subjects")
@maker_options("view", "turns them, or teaches")
@click.option(
    "--view-route",
    type=click.Choice(["edits", "generations"]),
    default="edits",
    help="Where the endpoint takes a photo. Seedream 4 needs generations.",
)
@click.option("--size", type=options.SIZE, default="1024x1024", show_default=True, help="Of the pictures made.")
@click.option("--ocr/--no-ocr", default=None, help="Filter by lettering. Default: on, except with --pairs or --distil.")
@confidence
@click.option("--workers", type=click.IntRange(1, 256), default=1, help="Requests to an endpoint at once. Default: 1.")
@page_rows
@click.option("--dry-run", is_flag=True, help="Check the input, and show the number of pictures and the first prompts.")
@options.seed
@options.device
@click.option("--force", is_flag=True, help="Replace the pair files and the page. Pictures are always reused.")
def build(**flags: Any) -> None:
    """Make pairs: prompts for lettered objects, an image of each, turned views, then the OCR filter.

    Run the same command again to go on after a stop. To share the work between GPUs:

    \b
    torchrun --nproc-per-node 4 -m keepform dataset build -n 50000 -o lettered/
    """
    from keepform.dataset import build_pairs

    if (flags["photos"] or flags["pairs"]) and any(flags[f"image_{name}"] for name in MAKER_FLAGS):
        raise click.UsageError("Nothing is drawn with --photos or --pairs. Use the --view- flags, not --image- ones.")
    device, route = flags.pop("device"), flags.pop("view_route")
    with progress_bars() as progress:
        for role in ("image", "view"):
            given = {name: flags.pop(f"{role}_{name}") for name in MAKER_FLAGS}
            flags[f"{role}_maker"] = _maker(role, given, route, device, progress)
        summary = build_pairs(**flags, progress=progress)
    if not flags["dry_run"]:
        click.echo(f"Pictures: {summary.made:,} made, {summary.reused:,} already there.")
        _report(summary)
    if not summary.kept and "no_text" in summary.rejected:
        click.echo("For subjects without lettering, run the same command with --no-ocr --force.")


@dataset.command("filter")
@click.argument("pairs")
@click.option("-o", "--output", metavar="PATH", help=f"{PAIRS_OUTPUT} Default: NAME.filtered.jsonl, beside PAIRS.")
@confidence
@page_rows
@options.force
def filter_(**flags: Any) -> None:
    """Keep the PAIRS whose text is legible and the same in both views.

    Also writes the rejected pairs with their reasons, and a page to look through them.
    """
    from keepform.dataset import filter_pairs

    with progress_bars() as progress:
        summary = filter_pairs(**flags, progress=progress)
    _report(summary)


@dataset.command("import")
@click.argument("source")
@click.option("-o", "--output", metavar="PATH", required=True, help=PAIRS_OUTPUT)
@click.option("-n", "--count", type=POSITIVE, help="Stop after this many pairs.")
@click.option(
    "--min-quality", type=click.IntRange(0, 5), default=5, show_default=True, help="Parquet: the least of its ratings."
)
@click.option("--jpeg", is_flag=True, help="Parquet: write the views as JPEG, not PNG.")
@click.option(
    "--caption", help="Folders: the prompt for pictures that have no NAME.txt. Default: from the folder's name."
)
@click.option("--views", type=POSITIVE, default=4, show_default=True, help="Folders: sources for each target.")
@options.force
def import_(**flags: Any) -> None:
    """Turn an existing set into a pair file.

    SOURCE is subjects200k (fetched from the Hugging Face hub), hf:OWNER/NAME for another set laid out like it, a
    parquet file or a folder of them, a folder of views of one subject, or a folder of such folders.
    """
    from keepform.dataset import import_pairs

    with progress_bars() as progress:
        summary = import_pairs(**flags, progress=progress)
    _report(summary)


def _maker(
    role: str, given: dict[str, Any], route: Any, device: str | None, progress: "Progress"
) -> "Endpoint | LocalModel":
    from keepform.dataset import Endpoint, LocalModel

    model, url = given["model"], given["endpoint"]
    values = dict(_setting(f"--{role}-option", setting) for setting in given["option"])
    if url is None:
        return LocalModel(model, values, device=device, flag=f"--{role}-model", progress=progress)
    if not model:
        raise click.UsageError(f"--{role}-endpoint needs --{role}-model, the service's name for its model.")
    key_variable = f"KEEPFORM_{role.upper()}_KEY"
    return Endpoint(url, model, values, route=route, key_variable=key_variable, flag=f"--{role}-endpoint")


def _setting(flag: str, setting: str) -> tuple[str, Any]:
    name, equals, value = setting.partition("=")
    if not (name and equals):
        raise click.UsageError(f"{flag} {setting} is not NAME=VALUE. Write it like watermark=false.")
    try:
        return name, json.loads(value)
    except json.JSONDecodeError:
        return name, value


def _report(summary: "Summary") -> None:
    if summary.pairs is None:
        click.echo("This shard is done. The last one to end writes the pair file, if all had the same inputs.")
        return
    click.echo(f"Pairs kept: {summary.kept:,}, in {summary.pairs}")
    if summary.rejected:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in summary.rejected.items())
        click.echo(f"Rejected: {reasons}, in {summary.rejections}" if summary.rejections else f"Skipped: {reasons}")
    if summary.page:
        click.echo(f"Look through them in {summary.page}")
    if {"failed", "refused"} & set(summary.rejected):
        click.echo("To ask again for the pictures that were not made, run the same command with --force.")


COMMANDS = [dataset]
