"""Says why there is no plan."""
