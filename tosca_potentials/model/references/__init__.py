"""What each name in a file refers to, for an editor. It is worked out from a finished model, and only when asked for."""
