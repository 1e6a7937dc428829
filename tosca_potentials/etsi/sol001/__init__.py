"""Reads, checks and lowers the descriptors of VNFs and network services (ETSI NFV-SOL 001)."""
