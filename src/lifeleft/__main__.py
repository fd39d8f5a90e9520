from lifeleft.cli import main

main()
