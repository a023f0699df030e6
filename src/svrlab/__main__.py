from svrlab.cli import main

main()
