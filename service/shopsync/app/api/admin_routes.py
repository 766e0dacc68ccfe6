"""The router for routes that need the admin token."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Path, Request

from shopsync.app.api.context import context
from shopsync.app.api.schemas import problem_docs
from shopsync.catalogue.readings import MAX_ID

RunId = Annotated[int, Path(ge=1, le=MAX_ID)]


async def _admit(request: Request) -> None:
    context(request).tokens.admit_admin(request)


class AdminRouter(APIRouter):
    """A router whose routes all require the admin token, and say so in the OpenAPI document."""

    def __init__(self) -> None:
        refusals = {400: "It can't be done as things stand.", 401: "No valid admin token.", 422: "A malformed value."}
        super().__init__(dependencies=[Depends(_admit)], responses=problem_docs(refusals))

    def add_api_route(self, *arguments: Any, **options: Any) -> None:
        options["openapi_extra"] = {"security": [{"adminToken": []}], **(options.get("openapi_extra") or {})}
        super().add_api_route(*arguments, **options)
