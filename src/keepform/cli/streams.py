"""`-` for standard input and output. A command sees ordinary files, in a temporary folder."""

import io
import os
import shutil
import sys
import tempfile
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import click

from keepform.errors import InputError

DASH = "-"
# By the names of parameters: those that take one picture, and those that take words, where a dash is only a dash.
PICTURES = {"photo", "photos", "image", "inputs", "composite", "edges", "mask", "reference", "results"}
PICTURE = click.types.StringParamType()  # marks any other parameter that takes one
WORDS = {"text", "prompt", "caption"}
STDIN, STDOUT = "stdin.png", "stdout.png"  # pictures are read by content, whatever their suffix


class Command(click.Command):
    """Reads a picture given as `-` from standard input, and refuses `-` for any other path.

    With `pipes`, `-o -` sends the picture that the command writes under that name to standard output.
    """

    def __init__(self, *arguments: Any, pipes: bool = False, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.pipes = pipes

    def invoke(self, ctx: click.Context) -> Any:
        dashed = [p for p in self.params if p.name not in WORDS for value in _values(ctx, p) if value == DASH]
        if not dashed:
            return super().invoke(ctx)
        sends = self.pipes and ctx.params["output"] == DASH
        readers = [param for param in dashed if not (sends and param.name == "output")]
        _check_readers(ctx, readers)
        if sends:
            _check_sending(ctx)
        with tempfile.TemporaryDirectory(prefix="keepform-") as folder:
            incoming, outgoing = Path(folder, STDIN), Path(folder, STDOUT)
            for param in readers:
                _receive(incoming, _flag(param))
                values = tuple(str(incoming) if value == DASH else value for value in _values(ctx, param))
                name = str(param.name)
                ctx.params[name] = values if isinstance(ctx.params[name], tuple) else values[0]
            try:
                if not sends:
                    return super().invoke(ctx)
                ctx.params["output"] = str(outgoing)
                with redirect_stdout(io.StringIO()):  # the paths that it prints are temporary
                    super().invoke(ctx)
            except InputError as error:
                # A remedy that quotes a command must work as it is typed.
                message = str(error).replace(f"--mask {incoming}", "--mask -").replace(str(outgoing), "standard output")
                message = message.replace(f"mask {incoming}", "mask on standard input")
                raise InputError(message.replace(str(incoming), "standard input")) from error
            _send(outgoing)
        return None


class Group(click.Group):
    command_class = Command


def _values(ctx: click.Context, param: click.Parameter) -> tuple[Any, ...]:
    value = ctx.params.get(str(param.name))
    return value if isinstance(value, tuple) else (value,)


def _flag(param: click.Parameter) -> str:
    return param.opts[0] if isinstance(param, click.Option) else param.human_readable_name


def _check_readers(ctx: click.Context, readers: list[click.Parameter]) -> None:
    for param in readers:
        if param.name == "output":
            remedy = "Use --json, or give" if "as_json" in ctx.params else "Give"
            raise InputError(f"-o -: `{ctx.command_path}` cannot send its files to standard output. {remedy} a path.")
        if param.name not in PICTURES and param.type is not PICTURE:
            raise InputError(f"{_flag(param)} cannot be -, which stands for one picture in a pipe. Give a name.")
    if len(readers) > 1:
        raise InputError(
            f"{_flag(readers[0])} and {_flag(readers[1])} are both -, and standard input holds one picture. "
            "Give a file for one of them."
        )


def _check_sending(ctx: click.Context) -> None:
    if (count := ctx.params.get("n", 1)) > 1:
        raise InputError(f"-o - sends one picture to standard output, not {count}. Add -n 1, or give a folder.")
    if ctx.params.get("maps"):
        raise InputError("-o - sends one picture to standard output, and each --map makes another. Give -o a path.")
    if ctx.command.name == "reframe" and (count := len(ctx.params["aspect"] + ctx.params["size"])) > 1:
        raise InputError(f"-o - sends one picture to standard output, not {count}. Give one shape, or a folder.")
    if os.path.isdir(source := ctx.params.get("image") or ctx.params["photo"]) and source != DASH:
        raise InputError(f"-o - sends one picture to standard output, and {source} is a folder. Give -o a folder.")
    if sys.stdout is None or sys.stdout.isatty():
        raise InputError("-o - would print a PNG on the terminal. Pipe it to a program, or give a file name.")


def _receive(path: Path, flag: str) -> None:
    if sys.stdin is None or sys.stdin.isatty():
        raise InputError(f"{flag} is -, but nothing is piped in. Pipe a picture to keepform, or give a file name.")
    try:
        with path.open("wb") as file:
            shutil.copyfileobj(sys.stdin.buffer, file)
    except OSError as error:
        raise InputError(f"Cannot read standard input: {error.strerror or error}. Give {flag} a file name.") from error
    if not path.stat().st_size:
        raise InputError(f"{flag} is -, but standard input is empty. Pipe a picture to keepform, or give a file name.")


def _send(path: Path) -> None:
    try:
        with path.open("rb") as file:
            shutil.copyfileobj(file, sys.stdout.buffer)
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise  # click ends quietly, as is usual when the reader has left
    except OSError as error:
        raise InputError(f"Cannot write to standard output: {error.strerror or error}.") from error
