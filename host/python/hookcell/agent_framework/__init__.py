"""Guards a Microsoft Agent Framework agent: `Agent(…, middleware=[HookcellMiddleware(host)])`."""

try:
    import agent_framework  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "this needs Microsoft Agent Framework: pip install 'hookcell[agent-framework]'"
    ) from error

from ._middleware import HookcellMiddleware

__all__ = ["HookcellMiddleware"]
