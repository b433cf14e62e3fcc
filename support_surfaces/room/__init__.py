"""The 3D stages, and one frame's answers."""
