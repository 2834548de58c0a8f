"""An MCP server and its authorization server, on the official SDK.

Every sign-in is granted at once, a refresh token is good only once, and a token is good only if
it was asked for with this server as its `resource`. `/control` changes how it behaves.
"""

import secrets
import time
from typing import Any

from loopback import serve
from mcp.server.auth import provider as auth
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions, RevocationOptions
from mcp.server.mcpserver import MCPServer
from mcp.shared.auth import OAuthClientInformationFull as Client
from mcp.shared.auth import OAuthToken
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

SECRET = "made-up-secret"


class Provider(
    auth.OAuthAuthorizationServerProvider[
        auth.AuthorizationCode, auth.RefreshToken, auth.AccessToken
    ]
):
    def __init__(self) -> None:
        self.clients: dict[str, Client] = {}
        self.codes: dict[str, auth.AuthorizationCode] = {}
        self.access: dict[str, auth.AccessToken] = {}
        self.refresh: dict[str, auth.RefreshToken] = {}
        self.grants: list[str] = []
        self.settings: dict[str, Any] = {"life": 3600, "refuse": False, "scope": "read"}

    def issue(self, client: str, scopes: list[str], resource: str | None) -> OAuthToken:
        access, refresh = (f"made-up-{secrets.token_hex(8)}" for _ in range(2))
        grant: dict[str, Any] = {"client_id": client, "scopes": scopes, "resource": resource}
        self.access[access] = auth.AccessToken(token=access, **grant)
        self.refresh[refresh] = auth.RefreshToken(token=refresh, **grant)
        return OAuthToken(
            access_token=access,
            refresh_token=refresh,
            expires_in=self.settings["life"],
            scope=" ".join(scopes),
        )

    async def get_client(self, client_id: str) -> Client | None:
        return self.clients.get(client_id)

    async def register_client(self, client_info: Client) -> None:
        # It may ask for more scopes than it registered with.
        self.clients[client_info.client_id] = client_info.model_copy(update={"scope": "read write"})

    async def authorize(self, client: Client, params: auth.AuthorizationParams) -> str:
        if self.settings["refuse"]:
            raise auth.AuthorizeError("access_denied", "Pat said no")
        code = secrets.token_hex(8)
        self.codes[code] = auth.AuthorizationCode(
            code=code,
            client_id=client.client_id,
            expires_at=time.time() + 3600,
            **params.model_dump(exclude={"state"}),
        )
        return auth.construct_redirect_uri(str(params.redirect_uri), code=code, state=params.state)

    async def load_authorization_code(
        self, client: Client, authorization_code: str
    ) -> auth.AuthorizationCode | None:
        return self.codes.pop(authorization_code, None)

    async def exchange_authorization_code(
        self, client: Client, authorization_code: auth.AuthorizationCode
    ) -> OAuthToken:
        return self.issue(client.client_id, authorization_code.scopes, authorization_code.resource)

    async def load_refresh_token(
        self, client: Client, refresh_token: str
    ) -> auth.RefreshToken | None:
        return self.refresh.pop(refresh_token, None)

    async def exchange_refresh_token(
        self, client: Client, refresh_token: auth.RefreshToken, scopes: list[str]
    ) -> OAuthToken:
        return self.issue(client.client_id, scopes, refresh_token.resource)

    async def load_access_token(self, token: str) -> auth.AccessToken | None:
        return self.access.get(token)

    async def revoke_token(self, token: auth.AccessToken | auth.RefreshToken) -> None:
        self.grants.append("revoked")


def application(origin: str) -> ASGIApp:
    provider = Provider()
    settings = AuthSettings.model_validate(
        {
            "issuer_url": origin,
            "resource_server_url": f"{origin}/mcp",
            "validate_token_resource": True,
            "required_scopes": ["read"],
            "client_registration_options": ClientRegistrationOptions(enabled=True),
            "revocation_options": RevocationOptions(enabled=True),
        }
    )
    server = MCPServer("secured", auth_server_provider=provider, auth=settings, log_level="ERROR")

    @server.tool()
    def whoami() -> str:
        token = get_access_token()
        assert token
        return " ".join([token.client_id, *token.scopes])

    sdk = server.streamable_http_app(stateless_http=True, json_response=True)

    async def control(request: Request) -> JSONResponse:
        """Gives the grants since the last call."""
        orders = await request.json()
        for name in orders.pop("forget", []):
            getattr(provider, name).clear()
        if client := orders.pop("client", None):
            await provider.register_client(Client.model_validate(client))
        if refresh := orders.pop("refresh", None):
            provider.refresh[refresh["token"]] = auth.RefreshToken.model_validate(refresh)
        provider.settings.update(orders)
        grants, provider.grants = provider.grants, []
        return JSONResponse(grants)

    async def token(request: Request) -> JSONResponse | None:
        """The SDK has no client credentials grant, and reads no `resource` in the others."""
        form = await request.form()
        provider.grants.append(str(form["grant_type"]))
        if form.get("resource") != f"{origin}/mcp":
            return JSONResponse({"error": "invalid_target"}, 400)
        if form["grant_type"] != "client_credentials":
            return None
        if (form["client_id"], form["client_secret"]) != ("robot", SECRET):
            why = f"{form['client_secret']} is wrong"
            return JSONResponse({"error": "invalid_client", "error_description": why}, 401)
        granted = provider.issue("robot", str(form["scope"]).split(), f"{origin}/mcp")
        return JSONResponse(granted.model_dump(exclude={"refresh_token"}, exclude_none=True))

    def lacks_scope(request: Request) -> JSONResponse | None:
        held = provider.access.get(request.headers.get("authorization", "").removeprefix("Bearer "))
        if not held or set(provider.settings["scope"].split()) <= set(held.scopes):
            return None
        challenge = f'Bearer error="insufficient_scope", scope="{provider.settings["scope"]}"'
        return JSONResponse({}, 403, {"WWW-Authenticate": challenge})

    async def route(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await sdk(scope, receive, send)
            return
        request = Request(scope, receive)
        unread: list[Message] = [{"type": "http.request", "body": await request.body()}]

        async def again() -> Message:
            return unread.pop() if unread else await receive()

        own = {"/control": control, "/token": token}.get(scope["path"])
        response = await own(request) if own else lacks_scope(request)
        await (response or sdk)(scope, again, send)

    return route


serve(application)
