from vista_cli.cli import main

main()
