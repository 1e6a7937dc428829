"""Textbook algorithms that several packages use."""
