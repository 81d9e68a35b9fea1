"""How well a ranked list of matches finds the quotations that are known."""
