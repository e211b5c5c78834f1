from nextpour.cli.main import main

main()
