from tokengeo.cli import main

main()
