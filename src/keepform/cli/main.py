"""The `keepform` command."""

import gc
import importlib
import os
import pkgutil
import sys

import click

from keepform.cli import commands
from keepform.errors import InputError
from keepform.perception.quiet import quiet_process


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="keepform")
def keepform() -> None:
    """One photo in, new pictures out that keep its structure.

    Start with: keepform generate photo.jpg -n 8 -o out/
    """


for module in pkgutil.iter_modules(commands.__path__):
    for command in importlib.import_module(f"{commands.__name__}.{module.name}").COMMANDS:
        keepform.add_command(command)


@quiet_process()
def main(arguments: list[str] | None = None) -> None:
    """Exits with 0, with 2 on bad input, or with 130 when interrupted."""
    try:
        sys.exit(keepform.main(arguments, "keepform", standalone_mode=False) or 0)
    except click.ClickException as error:
        error.show()
        sys.exit(2)
    except InputError as error:
        click.echo(f"Error: {error}", err=True)
        sys.exit(2)
    except (click.Abort, RuntimeError) as error:
        # Ctrl-C inside a wait for a thread can come out as an error of that wait's lock.
        if not isinstance(error, click.Abort) and not isinstance(error.__context__, KeyboardInterrupt):
            raise
        click.echo("Interrupted.", err=True)
        sys.exit(130)


def process() -> None:
    """`main` as a whole process, which collects garbage seldom: at Python's pace that is a fifth of a short edit."""
    gc.set_threshold(200_000)
    try:
        main()
    except SystemExit as stop:
        if stop.code == 130:  # a normal exit would wait for the threads of a download
            sys.stdout.flush()
            os._exit(130)
        raise
    finally:
        gc.freeze()  # or leaving would search all the libraries' objects again
