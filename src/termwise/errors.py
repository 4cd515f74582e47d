"""What termwise raises and warns of."""


class InputError(ValueError):
    """A fault in the caller's data, file or options. The message names the cause."""


class ExtrapolationWarning(UserWarning):
    """Some rows lie far outside the range of the training data."""


class UnknownTermWarning(UserWarning):
    """Some words are not in the taxonomy."""
