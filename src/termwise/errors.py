"""What termwise raises and warns of."""


class InputError(ValueError):
    """A fault in the caller's data, file or options. The message names the cause."""


class DataWarning(UserWarning):
    """A row, column or cell was set aside, or deserves a look."""


class ExtrapolationWarning(UserWarning):
    """Some rows lie far outside the range of the training data, or have a new category."""


class UnknownTermWarning(UserWarning):
    """Some words are not in the taxonomy."""
