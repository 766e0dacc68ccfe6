from shopsync.cli.main import main

main()
