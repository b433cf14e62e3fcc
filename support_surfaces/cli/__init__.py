"""The `support-surfaces` command."""
