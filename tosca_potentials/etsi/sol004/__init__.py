"""Checks the files of a package against its manifest, its hashes and its signatures (ETSI NFV-SOL 004)."""
