"""Featurizers, which turn rows into blocks of features, and the cache that heads are fitted from."""
