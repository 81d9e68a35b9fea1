"""Fine-tuning: an encoder, a merge and a feed-forward head learn from labels, for any kind of item."""
