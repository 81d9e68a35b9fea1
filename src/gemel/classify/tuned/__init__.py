"""The classifier that is trained by gradient descent. Only `plan` can be imported without PyTorch."""
