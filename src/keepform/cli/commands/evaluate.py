"""`keepform evaluate`: the papers' measures, for any method's pictures."""

import sys
from contextlib import redirect_stdout
from typing import Any

import click

from keepform.cli import options
from keepform.cli.bars import progress_bars

as_json = click.option("--json", "as_json", is_flag=True, help="Print one line of JSON instead of a table.")
output = click.option(
    "-o", "--output", metavar="PATH", help="Also write an .html or .json report, or both to a folder."
)
prompts = click.option("--prompts", metavar="FILE", help="In place of the benchmark's: one a line, {} for the class.")
only = click.option("--only", metavar="SUBJECT", multiple=True, help="Just this subject of the benchmark. Repeatable.")
reported = options.together(as_json, output, options.force)


def run(name: str, as_json: bool, output: str | None, force: bool, **flags: Any) -> Any:
    """Calls the Python function of that name. Flags that were not given leave it its own defaults."""
    from keepform import evaluate
    from keepform.evaluate.report import report_paths

    if output:
        report_paths(output, name, force)  # refuses a taken name before the work
    given = {flag: value for flag, value in flags.items() if value is not None}
    # pyiqa and torch.hub print as they load, and standard output is for the report alone.
    with progress_bars() as progress, redirect_stdout(sys.stderr):
        report = getattr(evaluate, name)(**given, **({} if name == "agreement" else {"progress": progress}))
    click.echo(report.json() if as_json else report.table())
    for path in report.save(output, force) if output else []:
        click.echo(f"Wrote {path}", err=True)
    return report


@options.group
def evaluate() -> None:
    """Score pictures from keepform or any other method."""


@evaluate.command()
@click.argument("photo")
@click.argument("samples", metavar="DIR")
@click.option("--lpips/--no-lpips", default=True, help="LPIPS diversity. On by default; fetches VGG16 (550 MB).")
@click.option("--iqa", is_flag=True, help="Add MUSIQ and DB-CNN, from the non-commercial 'iqa' extra.")
@click.option("--sifid-model", metavar="ID", help="Default: timm/inception_v3.tv_in1k.")
@click.option("--structure-model", metavar="ID", help="Default: facebook/dinov2-small.")
@click.option("--lpips-model", metavar="ID", help="Default: timm/vgg16.tv_in1k.")
@options.device
@reported
def variations(**flags: Any) -> None:
    """SIFID, structure, diversity and copies of a photo's variations."""
    run("variations", **flags)


@evaluate.command()
@click.argument("photo")
@click.argument("results", metavar="RESULT")
@click.option("--mask", metavar="MASK", required=True, help="The object in PHOTO. White selects.")
@options.adjusting
@click.option("--by", type=options.Numbers("DX,DY", "-40,0"), help="Its shift in the photo's pixels, right and down.")
@click.option("--scale", type=float, help="Its scale.")
@options.anchor
@click.option("--rotate", type=float, metavar="DEG", help="Its turn about the centre of its bounding box, clockwise.")
@click.option("--flip", is_flag=True, help="It was mirrored left to right.")
@click.option("--copy", is_flag=True, help="The original stayed, and counts as background.")
@click.option("--margin", type=float, metavar="PX", help="Leave out a band this wide on both sides of each outline.")
@reported
def control(**flags: Any) -> None:
    """Foreground and background PSNR and SSIM after moving an object.

    RESULT is a picture or a folder. Describe the movement as you would to `keepform move`.
    """
    run("control", **flags)


@evaluate.command()
@click.argument("benchmark")
@click.argument("grid")
@prompts
@only
@click.option("--skip", type=click.Choice(["dino", "clip", "fid", "ocr", "edges"]), multiple=True, help="Repeatable.")
@click.option("--dino-model", metavar="ID", help="Default: timm/vit_small_patch16_224.dino.")
@click.option("--clip-model", metavar="ID", help="Default: openai/clip-vit-base-patch32.")
@click.option("--fid-model", metavar="ID", help="Default: pytorch-fid. Or one of timm's Inception-v3 models.")
@click.option("--restore/--no-restore", default=None, help="Put the true lettering back. Default: with --generate.")
@click.option("--generate", is_flag=True, help="First render the pictures that GRID lacks. Needs a GPU.")
@click.option("--backbone", metavar="ID", help="With --generate: as in `keepform subject generate`.")
@click.option("--adapters", metavar="DIR", help="With --generate: the two stages' LoRAs.")
@click.option("--direct", is_flag=True, help="With --generate: in one stage, as the baseline.")
@click.option("--precision", help="With --generate: as in `keepform subject generate`.")
@click.option("--quantize", help="With --generate: as in `keepform subject generate`.")
@click.option("--size", type=options.SIZE, help="With --generate: the pictures' size.")
@click.option("--steps", type=click.IntRange(1), help="With --generate: sampling steps.")
@click.option("-n", "--per-prompt", type=click.IntRange(1), help="With --generate: pictures a prompt. Default: 4.")
@options.seed
@options.device
@reported
def subject(**flags: Any) -> None:
    """The DreamBooth benchmark: DINO, CLIP-I, CLIP-T, FID, OCR and edges.

    BENCHMARK holds a folder of photos for each subject, and prompts_and_classes.txt. GRID holds
    <subject>/<prompt>_<sample>.png, numbered from 0.
    """
    run("subject", **flags)


@evaluate.command()
@click.argument("reference")
@click.argument("results")
@click.option("--endpoint", metavar="URL", required=True, help="An OpenAI-compatible base URL. The pictures go there.")
@click.option("--model", metavar="NAME", required=True, help="The endpoint's vision-language model.")
@click.option("--prompt", metavar="TEXT", help="What the results were made from. Gives SC, PA and PQ in place of SIQS.")
@prompts
@only
@click.option("--temperature", type=float, help="Default: 0. Some reasoning models accept only 1.")
@click.option("--max-tokens", type=int, help="For each reply. Default: 1024.")
@click.option("--retries", type=int, help="After a timeout, a rate limit or a server error. Default: 4.")
@click.option("--timeout", type=float, metavar="SECONDS", help="For each request. Default: 300.")
@click.option("--jobs", type=int, help="Requests at a time. Default: 4.")
@reported
def judge(**flags: Any) -> None:
    """Scores from a vision-language model: SIQS, or SC, PA and PQ.

    Give a photo and a picture or folder, or a benchmark's folder and its grid. The key, if the endpoint needs one, is
    read from KEEPFORM_API_KEY. Exits with 1 if no question got a valid answer.
    """
    report = run("judge", **flags)
    if report["failures"] == report["questions"]:
        click.get_current_context().exit(1)


@evaluate.command()
@click.argument("preferences")
@click.argument("scores", nargs=-1, required=True)
@click.option("--metric", "metrics", metavar="KEY", multiple=True, help="Just this metric. Repeatable.")
@click.option("--lower-is-better", metavar="KEY", multiple=True, help="For a metric of your own. Repeatable.")
@click.option("--tie-within", type=float, metavar="X", help="Scores this close are a tie. Default: 0.")
@reported
def agreement(**flags: Any) -> None:
    """Agreement rate and Cohen's kappa between metrics and people.

    PREFERENCES is a CSV with the columns a, b (two pictures) and preferred (a, b or tie). SCORES are reports in JSON,
    or CSV files with a `picture` column. The picture 01.png in ours.json is called ours/01.png.
    """
    run("agreement", **flags)


COMMANDS = [evaluate]
