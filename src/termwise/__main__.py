from termwise.cli import main

main()
