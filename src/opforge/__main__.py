from opforge._cli.main import main

main()
