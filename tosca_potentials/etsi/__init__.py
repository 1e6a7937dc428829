"""What ETSI NFV-SOL 001 (descriptors) and SOL 004 (packages) mean, stated in the ordinary concepts of the model."""
