from perfdb.cli import main

main()
