"""The commands that need no options beyond their operations' declarations."""

from keepform.cli.generated import OperationCommand

HELP = {
    "cutout": "Cut the main subject, or a selection, out of PHOTO: on transparency, or as a catalogue shot.",
    "paint": "Give PHOTO the hills painted in SKETCH, or blend the parts pasted there.",
    "place": "Cut the object out of SUBJECT and stand it in PHOTO.",
    "remove": "Remove an object and its shadow from PHOTO.",
    "reshape": "Give an object in PHOTO a new outline.",
    "stylize": "Give PHOTO a look in words, with --text. Or repaint CONTENT in the strokes and colours of PHOTO.",
}

COMMANDS = [OperationCommand(name, help=words) for name, words in HELP.items()]
