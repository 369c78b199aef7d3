"""Runs the command line as `python -m trainrank`."""

from trainrank.cli.app import main

main()
