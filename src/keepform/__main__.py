from keepform.cli.main import process

process()
