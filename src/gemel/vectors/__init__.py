"""Arithmetic on vectors, whatever made them."""
