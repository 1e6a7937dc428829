"""What may be written at a cursor: keynames, the names that the file can see, the steps of paths, and values."""
