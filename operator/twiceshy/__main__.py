from twiceshy.cli.main import main

main()
