"""Lets `python -m tosca_potentials` run the command line."""

from tosca_potentials.cli import run

run()
