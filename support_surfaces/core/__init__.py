"""What both modes share: auto-context, shape matching, settings and safe files."""
