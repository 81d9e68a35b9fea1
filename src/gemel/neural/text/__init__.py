"""Text in the PyTorch engine: layers over token embeddings, and the batches that train them."""
