from donewhen.adapters.cli.main import main

main()
