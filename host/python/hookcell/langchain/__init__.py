"""Guards a LangChain agent: `create_agent(model, tools, middleware=[HookcellMiddleware(host)])`."""

try:
    import langchain.agents  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError("this needs LangChain: pip install 'hookcell[langchain]'") from error

from ._graph import RunContext
from ._middleware import HookcellMiddleware

__all__ = ["HookcellMiddleware", "RunContext"]
