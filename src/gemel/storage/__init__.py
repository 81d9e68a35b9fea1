"""What gemel keeps on disk: folders under a manifest, and output tables."""
