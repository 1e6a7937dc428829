"""Graphs and plans as one picture model, and that model as DOT, Mermaid, SVG and PNG."""
