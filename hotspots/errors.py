"""The one error that users are meant to see."""


class InputError(ValueError):
    """The input or an option cannot be used. The message names the cause and the remedy."""
