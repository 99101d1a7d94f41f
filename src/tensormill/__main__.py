from tensormill.cli.main import main

main()
