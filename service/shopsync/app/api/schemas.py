"""Describes request and response bodies for the OpenAPI document.

FastAPI can't infer their schemas, since the routes read and write their bodies as bytes.
"""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from shopsync.app.api.problems import MEDIA_TYPE, Problem
from shopsync.app.ops.actions import LoggedAction, Outcome
from shopsync.app.ops.history import RunDetail
from shopsync.app.ops.lookup import RecordReport
from shopsync.catalogue.readings import MAX_ID, Id
from shopsync.framework.health import SetAside, Status
from shopsync.runs.run import Run, RunState
from shopsync.wordpress.records import Post, Product

MAX_NOTICE_IDS = 10_000


class Notice(Struct, kw_only=True):
    """A request to read these records from the shop again, signed as a Standard Webhook."""

    collection: Annotated[str | None, Meta(description="Without it, the IDs are looked up in the shop.")] = None
    ids: Annotated[list[Id], Meta(max_length=MAX_NOTICE_IDS)]


class Delivery(Struct):
    """The body of one of WooCommerce's product webhooks. Only these fields of it are read."""

    id: Id
    parent_id: Annotated[int, Meta(ge=0, le=MAX_ID)] | None = None


class Receipt(Struct):
    """The answer to a webhook."""

    accepted: Annotated[int, Meta(description="How many IDs will be looked at.")]


class Pong(Struct):
    """The answer to `/ping`."""

    status: Literal["ok"]


def ref(kind: type | str) -> dict[str, str]:
    """Returns an OpenAPI reference to the schema of this class or name."""
    return {"$ref": f"#/components/schemas/{kind if isinstance(kind, str) else kind.__name__}"}


def response_doc(kind: type | str, description: str) -> dict[str, Any]:
    """Describes a JSON response that is one `kind`."""
    return {"description": description, "content": {"application/json": {"schema": ref(kind)}}}


def list_response_doc(kind: type, description: str) -> dict[str, Any]:
    """Describes a JSON response that is a list of `kind`."""
    schema = {"type": "array", "items": ref(kind)}
    return {"description": description, "content": {"application/json": {"schema": schema}}}


def problem_docs(causes: dict[int, str]) -> dict[int | str, dict[str, Any]]:
    """Describes a route's error responses, given the cause of each status. 403 and 503 are always among them."""
    causes = {403: "Not over HTTPS.", 503: "The store is unavailable.", **causes}
    return {
        status: {"description": cause, "content": {MEDIA_TYPE: {"schema": ref(Problem)}}}
        for status, cause in sorted(causes.items())
    }


def components() -> dict[str, Any]:
    """Returns the JSON schemas of all bodies, by name."""
    kinds = (Product, Post, Notice, Delivery, Receipt, Pong, Status, Run, RunState, Problem)
    for_ops = (LoggedAction, Outcome, RecordReport, RunDetail, SetAside)
    _, schemas = msgspec.json.schema_components((*kinds, *for_ops), ref_template="#/components/schemas/{name}")
    identity = {"id": {"type": "integer"}}
    return schemas | {
        "Item": _object(**identity, deleted={"const": False}, data={"oneOf": [ref(Product), ref(Post)]}),
        "Removal": _object(**identity, deleted={"const": True}, erased={"const": True})
        | {"required": ["id", "deleted"]},
        "FeedPage": _object(
            items={"type": "array", "items": {"oneOf": [ref("Item"), ref("Removal")]}},
            next_cursor={"type": "string"},
            has_more={"type": "boolean"},
        ),
    }


def _object(**properties: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties)}
