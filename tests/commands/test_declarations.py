import inspect
import subprocess
import sys

import pytest

import keepform
from keepform.cli.main import keepform as command_line
from keepform.operations.core.declaration import OPPOSITES, Mask, operation_named, operation_names

SPELLED_OTHERWISE = {"tile", "shadow"}  # also a switch, and also a file


@pytest.mark.parametrize("name", operation_names())
def test_the_function_and_the_command_have_the_recipes_defaults_and_inputs(name):
    operation = operation_named(name)
    arguments = {key: each.default for key, each in inspect.signature(getattr(keepform, name)).parameters.items()}
    command = command_line.commands[name]
    options = command.make_context(name, [], resilient_parsing=True).params
    for setting, field in operation.recipe.model_fields.items():
        for given in (arguments, options):
            if OPPOSITES.get(setting) in given:
                assert given[OPPOSITES[setting]] is not field.default, setting
            elif given.get(setting) not in (None, ()) and not field.is_required() and setting not in SPELLED_OTHERWISE:
                assert given[setting] == field.default, setting
    flags = {spelling for parameter in command.params for spelling in parameter.opts}
    for each in operation.inputs:
        if each.flag or not isinstance(each, Mask):
            assert (f"--{each.flag}" if each.flag else each.role) in flags


def test_each_command_has_its_own_help():
    helps = [command.help for command in command_line.commands.values()]
    assert len(set(helps)) == len(helps)


def test_object_edits_with_a_mask_file_import_no_torch_and_fit_nothing(toy_files):
    script = """
import sys
from keepform.cli.main import keepform
for words in ("remove", "move --by 40,0", "reshape --to mask.png", "place toy.png"):
    name, *flags = words.split()
    keepform.main([name, "toy.png", *flags, "--mask", "mask.png"], standalone_mode=False)
keepform.main(["replay", "out/toy-move.png"], standalone_mode=False)
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    assert len(list((toy_files / "out").iterdir())) == 5
