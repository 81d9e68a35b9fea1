"""Images and sets of scans."""
