"""Finding quotations."""
