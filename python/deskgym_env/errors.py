"""The failures that a caller may want to tell apart."""


class ServerError(RuntimeError):
    """The server refused a message. `code` is the protocol's, such as `BUSY`."""

    def __init__(self, message: str, code: str) -> None:
        super().__init__(message, code)
        self.message, self.code = message, code

    def __str__(self) -> str:
        return f"Server error: {self.message} (code: {self.code})"


class EpisodeLostError(RuntimeError):
    """An episode has no reward, through no fault of the agent."""


class ServerStartError(RuntimeError):
    """`serve` found no binary, or the server did not start."""
