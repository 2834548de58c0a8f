"""How the stand-in refuses."""


class HostError(Exception):
    """The host itself would deny this step. `reason` is that of its verdict."""

    def __init__(self, kind: str, message: str) -> None:
        self.reason = f"host_error:{kind}"
        super().__init__(f"{self.reason}: {message}")


class TrapError(BaseException):
    """The interceptor broke a rule of the sandbox. `except Exception` must not catch it."""
