import pytest

from keepform import InputError
from keepform.declarations.settings import Fitting
from keepform.declarations.training import TrainingSettings
from keepform.operations.generate import Generate
from keepform.operations.move import Moved
from keepform.operations.outpaint import Outpaint
from keepform.operations.place import Place
from keepform.placement import Placement


@pytest.mark.parametrize(
    ("kind", "values", "message"),
    [
        (Generate, {"strength": 2.0}, "--strength 2 is out of range. Use 0 to 1."),
        (Generate, {"strength": float("nan")}, "--strength nan cannot be used. Give a finite number."),
        (Generate, {"size": (8, 900)}, "--size 8x900 is too small. Give at least 16 px a side."),
        (Generate, {"size": (90.5, 90)}, "--size 90.5x90 is not WxH. Give two whole numbers, like 1600x900."),
        (
            Generate,
            {"size": (20000, 20000)},
            "--size 20000x20000 is past the limit of 128 megapixels. Give a smaller one.",
        ),
        (Generate, {"text": " "}, "--text is empty. Give some words, or leave it out."),
        (Generate, {"text": "a" * 1001}, "--text is too long. Use at most 1000 characters."),
        (Generate, {"tile": "z"}, "--tile-axis z is unknown. Use both, x or y."),
        (Generate, {"seed": -1}, f"--seed -1 is out of range. Use 0 to {2**63 - 1}."),
        (Generate, {"seed": 1.5}, "--seed 1.5 cannot be used. Give a whole number."),
        (Generate, {"colour": 1}, "There is no setting colour here. Leave it out."),
        (Fitting, {"fit_steps": 0}, "--fit-steps 0 is out of range. Use 1 to 10000000."),
        (TrainingSettings, {"learning_rate": 0.0}, "--learning-rate 0 is out of range. Use a number above 0."),
        (Place, {"scale": 9.0}, "--scale 9 is out of range. Use 0.01 to 8."),
        (Place, {"at": (1,)}, "--at 1 is not X,Y. Give two numbers, like 420,310."),
        (Outpaint, {}, "--size is missing. Give it."),
        (Moved, {"to": [Placement()] * 65}, "--by is given 65 times. Give at most 64."),
        (Moved, {"to": [{"scale": 9}]}, "--scale 9.0 is out of range. Use 0.05 to 8."),
    ],
)
def test_messages_name_the_flag_and_the_remedy(kind, values, message):
    with pytest.raises(InputError) as raised:
        kind.checked(**values)
    assert str(raised.value) == message
