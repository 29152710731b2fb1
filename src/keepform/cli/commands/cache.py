"""`cache`."""

import time

import click

from keepform.cli import options
from keepform.cli.bars import progress_bars
from keepform.files.text import printable
from keepform.perception import hub


@options.group
def cache() -> None:
    """List or clear fitted models, or fetch pretrained ones for offline use."""


@cache.command("list")
def list_models() -> None:
    """List fitted models, most recently used first."""
    from keepform.files.cache import ModelCache

    models = ModelCache()
    entries = models.entries()
    for entry in entries:
        used = time.strftime("%Y-%m-%d %H:%M", time.localtime(entry.used))
        click.echo(f"{used}  {entry.size / 2**20:6.1f} MB  {printable(entry.description)}")
    total = sum(entry.size for entry in entries) / 2**20
    click.echo(f"{len(entries)} in {models.folder}: {total:.1f} of {models.cap / 2**20:g} MB")


@cache.command()
def clear() -> None:
    """Delete fitted models. Those being fitted now, and pretrained ones, stay."""
    from keepform.files.cache import ModelCache

    click.echo(f"Deleted {ModelCache().trim(0)}.")


@cache.command()
@click.argument("names", nargs=-1)
def fetch(names: tuple[str, ...]) -> None:
    """Download and prepare pretrained models: analysis (or mask), text, vgg (default: all), or hub ids."""
    from keepform.perception import fetching

    failures = []
    for model in dict.fromkeys(one for name in names or hub.DEFAULTS for one in hub.DEFAULTS.get(name, [name])):
        try:
            with progress_bars() as progress:
                folder = fetching.fetch(model, progress)
            click.echo(f"{model}  {folder}")
        except hub.Unavailable as error:  # the others are still of use
            failures.append(str(error))
    if failures:
        raise hub.Unavailable("\n".join(failures))


COMMANDS = [cache]
