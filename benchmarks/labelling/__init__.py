"""`gemel label`: its speed, the labels that it saves, and what survives a kill."""
