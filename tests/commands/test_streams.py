"""`-` as standard input and output."""

import io
import subprocess
import sys

import click
import numpy as np
import pytest
from PIL import Image

import keepform
from keepform.cli.main import keepform as root
from keepform.cli.streams import Command


def piped(command, content):
    run = subprocess.run([sys.executable, "-m", "keepform", *command.split()], input=content, capture_output=True)
    assert run.returncode == 0, run.stderr
    assert run.stdout.startswith(b"\x89PNG") and run.stdout.endswith(b"IEND\xaeB`\x82")
    return run.stdout


def test_pictures_flow_through_pipes(toy_files):
    mask = piped("mask - --mask mask.png -o -", (toy_files / "toy.png").read_bytes())
    moved = piped("move toy.png --mask - --by 40,0 --no-shadow --fit-steps 2 -o -", mask)
    expected = keepform.move("toy.png", "mask.png", by=(40, 0), shadow=False, fit_steps=2)
    assert np.array_equal(Image.open(io.BytesIO(moved)), expected.pixels)
    assert sorted(path.name for path in toy_files.iterdir()) == ["mask.png", "toy.png"]


def test_every_command_knows_the_dash():
    for command in root.commands.values():
        leaves = command.commands.values() if isinstance(command, click.Group) else [command]
        assert all(isinstance(leaf, Command) for leaf in leaves)


@pytest.mark.parametrize(
    ("command", "content", "words"),
    [
        ("generate toy.png -o -", b"", "not 4. Add -n 1"),
        ("generate . -n 1 -o -", b"", ". is a folder"),
        ("replay . -o -", b"", ". is a folder"),
        ("generate toy.png --sheet -", b"", "--sheet cannot be -"),
        ("fit toy.png -o -", b"", "cannot send"),
        ("dataset build -o -", b"", "cannot send"),
        ("subject train pairs.jsonl -o -", b"", "cannot send"),
        ("evaluate variations toy.png . -o -", b"", "Use --json"),
        ("studio --workspace -", b"", "--workspace cannot be -"),
        ("remove - --mask -", b"x", "PHOTO and --mask are both -"),
        ("remove - --mask mask.png", b"", "standard input is empty"),
        ("remove - --mask mask.png", b"words", "Error: standard input is not a readable"),
    ],
)
def test_refusals_write_nothing(cli, toy_files, monkeypatch, command, content, words):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    run = cli(*command.split())
    assert (run.status, run.out) == (2, "") and words in run.err
    assert len(list(toy_files.iterdir())) == 2


def test_a_terminal_is_no_pipe(cli, toy_files, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    assert "on the terminal" in cli("remove", "toy.png", "--mask", "mask.png", "-o", "-").err
    assert "nothing is piped in" in cli("remove", "toy.png", "--mask", "-").err
