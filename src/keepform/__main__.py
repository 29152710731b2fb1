from keepform.cli.main import main

main()
