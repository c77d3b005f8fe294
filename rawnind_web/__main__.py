from rawnind_web.cli import main

main()
