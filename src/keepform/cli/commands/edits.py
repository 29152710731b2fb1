"""The edits' commands. Their flags follow from their operations' declarations, except those in `OPTIONS`."""

import click

from keepform.cli import options
from keepform.cli.generated import OperationCommand

HELP = {
    "cutout": "Cut the main subject, or a selection, out of PHOTO: on transparency, or as a catalogue shot.",
    "harmonize": "Make an object pasted into COMPOSITE belong there. PHOTO is the scene without it, if you have that.",
    "move": "Shift, scale, turn, flip or copy objects in PHOTO.",
    "outpaint": "Continue PHOTO over a larger canvas.",
    "paint": "Give PHOTO the hills painted in SKETCH, or blend the parts pasted there.",
    "place": "Cut the object out of SUBJECT and stand it in PHOTO.",
    "reframe": "Fit PHOTO to other shapes, without cutting a head, a product or lettering.\n\n"
    "\b\nkeepform reframe photo.jpg --aspect 16:9 --aspect 9:16 --size 1080x1080",
    "remove": "Remove an object and its shadow from PHOTO.",
    "reshape": "Give an object in PHOTO a new outline.",
    "restore": "Put PHOTO's true lettering, logos and badges back into PICTURE, a generated picture of its subject.",
    "stylize": "Give PHOTO a look in words, with --text. Or repaint CONTENT in the strokes and colours of PHOTO.",
}
OPTIONS = {
    "harmonize": [
        click.argument("photo", metavar="[PHOTO] COMPOSITE"),
        click.argument("composite", required=False, metavar=""),
    ],
    "move": [
        click.option("--by", type=options.Numbers("DX,DY", "-40,0"), multiple=True, help="Repeat for several places."),
        click.option("--scale", type=float, multiple=True, metavar="S", help="Times its size."),
        options.anchor,
        click.option("--rotate", type=float, multiple=True, metavar="DEG", help="Clockwise."),
        click.option("--flip", is_flag=True, help="Mirror it left to right."),
        click.option("--copy", is_flag=True, help="Keep the original too."),
    ],
    "outpaint": [
        click.option("--aspect", metavar="W:H", help="The least canvas of this shape, such as 16:9, instead of --size.")
    ],
    "reframe": [
        click.option(
            "--aspect", metavar="W:H", multiple=True, help="A shape, at the photo's own scale. Repeat for more."
        ),
        click.option(
            "--size", type=options.SIZE, multiple=True, help="A shape, resampled to this size. Repeat for more."
        ),
        click.option("-n", type=int, default=1, show_default=True, help="How many framings of each shape, best first."),
    ],
    "restore": [
        click.option(
            "--box", type=options.Numbers("X0,Y0,X1,Y1", "100,80,620,300"), help="A box around what to restore."
        ),
        options.adjusting,
    ],
}

COMMANDS = [
    OperationCommand(name, help=words, params=options.params_of(*OPTIONS.get(name, ()))) for name, words in HELP.items()
]
