"""Types as a template's author needs them: plain records, with all that is inherited, and where each part comes from."""
