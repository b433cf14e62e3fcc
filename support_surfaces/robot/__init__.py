"""What spans frames: tracking, the map and navigation."""
