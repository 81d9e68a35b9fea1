"""What gemel raises and warns of when the user, not the program, has to act."""


class GemelError(ValueError):
    """Bad input or settings. The message is one sentence that names the place and the remedy."""


class GemelWarning(UserWarning):
    """The work went on, but the result may not be what the user expects."""
