"""Turns a plan into the steps that deploy it, and keeps the state that those steps store. It runs nothing."""
