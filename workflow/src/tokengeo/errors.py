"""The one error type that is shown without a traceback."""


class UserError(ValueError):
    """A problem with the user's config, files or machine. The message names the cause."""
