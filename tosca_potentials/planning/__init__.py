"""From potentials to instances and relationships, and the independent checker of the result."""
