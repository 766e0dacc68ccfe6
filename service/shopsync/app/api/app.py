"""Builds the FastAPI application, and its OpenAPI document."""

from importlib.metadata import version
from typing import Any

from fastapi import FastAPI

from shopsync.app.api import actions, exports, feed, operations, webhooks
from shopsync.app.api.access import RequireHttps, Tokens
from shopsync.app.api.context import Context
from shopsync.app.api.problems import answer_with_problems
from shopsync.app.api.schemas import components
from shopsync.app.api.signatures import Signatures
from shopsync.app.dashboard import details, forms, pages
from shopsync.app.dashboard.setup import imports, steps
from shopsync.app.runtime.service import Service

ROUTERS = (
    *(
        module.router
        for module in (webhooks, feed, exports, operations, actions, pages, details, forms, imports, steps)
    ),
    operations.open_router,
    forms.open_router,
)
_SECURITY_SCHEMES = {
    "feedToken": {"type": "http", "scheme": "bearer"},
    "exportToken": {"type": "apiKey", "in": "query", "name": "token"},
    "exportPassword": {"type": "http", "scheme": "basic"},
    "adminToken": {"type": "http", "scheme": "bearer"},
    "wooCommerceSignature": {"type": "apiKey", "in": "header", "name": "X-WC-Webhook-Signature"},
    "standardWebhooksSignature": {"type": "apiKey", "in": "header", "name": "webhook-signature"},
}


def _routes_only() -> FastAPI:
    app = FastAPI(title="shopsync", version=version("shopsync"), openapi_url=None, redirect_slashes=False)
    for router in ROUTERS:
        app.include_router(router)
    return app


def create_app(service: Service) -> FastAPI:
    app = _routes_only()
    app.state.context = Context(service, Tokens(service.settings), Signatures(service.settings.source.webhook_secrets))
    answer_with_problems(app)
    app.add_middleware(RequireHttps)
    return app


def openapi_document() -> dict[str, Any]:
    return _routes_only().openapi() | {"components": {"schemas": components(), "securitySchemes": _SECURITY_SCHEMES}}
