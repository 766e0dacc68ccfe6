"""The route that receives webhooks, verifies them, and queues the records that they name to be read again."""

import re
from collections.abc import Callable, Coroutine
from typing import Any

import msgspec
from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.routing import APIRoute

from shopsync.app.api.context import body_within, context, json_response
from shopsync.app.api.schemas import Delivery, Notice, Receipt, problem_docs, ref, response_doc
from shopsync.app.api.signatures import SignatureError
from shopsync.app.runtime.service import Service
from shopsync.core.logs import log
from shopsync.settings import PRODUCTS

_NO_ID = (
    "a signed WooCommerce webhook named no ID: check that its topic is a product's,"
    " and that the user who made it may still read products"
)
_PING = re.compile(rb"webhook_id=\d{1,20}")
_decode_delivery = msgspec.json.Decoder(Delivery).decode
_decode_notice = msgspec.json.Decoder(Notice).decode


class _BareRoute(APIRoute):
    """A route that passes its function only the request, since FastAPI's parameter parsing is slow."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        return self.endpoint


router = APIRouter(route_class=_BareRoute)


@router.post(
    "/status-change",
    status_code=202,
    responses={
        200: response_doc(Receipt, "WooCommerce's unsigned ping, `webhook_id=N`. It starts nothing."),
        202: response_doc(Receipt, "Stored. The records are read from the shop afterwards."),
        **problem_docs(
            {400: "A malformed notice.", 401: "No valid signature.", 404: "No such collection.", 413: "Too large."}
        ),
    },
    openapi_extra={
        "security": [{"wooCommerceSignature": []}, {"standardWebhooksSignature": []}],
        "requestBody": {
            "required": True,
            "content": {"application/json": {"schema": {"anyOf": [ref(Notice), ref(Delivery)]}}},
        },
    },
)
async def status_change(request: Request) -> Response:
    """Tell shopsync which records may have changed, so that it reads them again."""
    shared, headers = context(request), request.headers
    limit = shared.service.settings.http.max_body_bytes
    body = b"".join([chunk async for chunk in body_within(request, limit, "http.max_body_bytes")])
    try:
        if signature := headers.get("x-wc-webhook-signature"):
            shared.signatures.verify_woocommerce(body, signature)
            collection, ids = PRODUCTS, await _delivered_ids(shared.service, body)
        elif "webhook-signature" in headers:
            shared.signatures.verify_standard(body, headers)
            collection, ids = _noticed_ids(shared.service, body)
        elif _PING.fullmatch(body):
            return json_response(Receipt(0))
        else:
            raise HTTPException(401, "the request is not signed")
    except SignatureError as error:
        log.warning("hint.refused", reason=str(error))
        await shared.service.hints.note_trouble(
            "signature", f"a webhook was refused: {error}; check the sender's secret"
        )
        raise HTTPException(401, str(error)) from None
    if ids:
        await shared.service.hints.add(collection, ids)
    return json_response(Receipt(len(ids)), 202)


async def _delivered_ids(service: Service, body: bytes) -> set[int]:
    """Returns the product and parent IDs in a WooCommerce webhook. With no ID, it warns and returns an empty set."""
    try:
        delivery = _decode_delivery(body)
    except (msgspec.DecodeError, RecursionError, UnicodeDecodeError):
        # Refusing it would count towards the seven failures that disable the webhook.
        log.warning("hint.skipped", reason=_NO_ID)
        await service.hints.note_trouble("no_id", _NO_ID)
        return set()
    return {delivery.id, delivery.parent_id or delivery.id}


def _noticed_ids(service: Service, body: bytes) -> tuple[str, set[int]]:
    """Returns the collection and the IDs in the body of a Standard Webhook. The collection is "" if none is named."""
    try:
        notice = _decode_notice(body)
    except (msgspec.DecodeError, RecursionError, UnicodeDecodeError) as error:
        raise HTTPException(400, f'the body must be {{"collection": "...", "ids": [...]}}: {error}') from None
    if notice.collection is not None:
        service.settings.collection(notice.collection)
    return notice.collection or "", set(notice.ids)
