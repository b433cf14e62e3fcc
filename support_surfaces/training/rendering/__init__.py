"""Made-up rooms, rendered into depth frames whose truth is complete. Only `renderer` needs Open3D."""
