"""Reports, graphs and plans as text, JSON and pictures."""
