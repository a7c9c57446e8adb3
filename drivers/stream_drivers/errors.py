"""The one error that is the user's to mend."""


class UserError(Exception):
    """Bad input or a bad set-up. Its text is one line that names the cause."""
