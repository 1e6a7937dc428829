from tosca_potentials.cli import run

run()
