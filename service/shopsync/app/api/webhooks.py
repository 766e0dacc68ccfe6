"""The routes that receive webhooks, verify them, and queue the records or orders that they name to be read again."""

import re
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

import msgspec
from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.routing import APIRoute

from shopsync.app.api.context import body_within, context, json_response
from shopsync.app.api.schemas import Delivery, Notice, Receipt, problem_docs, ref, response_doc
from shopsync.app.api.signatures import SignatureError, Signatures
from shopsync.app.runtime.service import Service
from shopsync.core.logs import log
from shopsync.features.mirrors.feature import MirrorFeature
from shopsync.settings import PRODUCTS

_NO_ID = (
    "a signed WooCommerce webhook named no ID: check that its topic is a product's,"
    " and that the user who made it may still read products"
)
_PING = re.compile(rb"webhook_id=\d{1,20}")
_decode_delivery = msgspec.json.Decoder(Delivery).decode
_decode_notice = msgspec.json.Decoder(Notice).decode
_DECODING_ERRORS = (msgspec.DecodeError, RecursionError, UnicodeDecodeError)
_TEXT = {"type": "string"}
_SIGNED = {
    "security": [{"wooCommerceSignature": []}, {"standardWebhooksSignature": []}],
    "requestBody": {
        "required": True,
        "content": {"application/json": {"schema": {"anyOf": [ref(Notice), ref(Delivery)]}}},
    },
}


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
    openapi_extra=_SIGNED,
)
async def status_change(request: Request) -> Response:
    """Tell shopsync which records may have changed, so that it reads them again."""
    shared, headers = context(request), request.headers
    body = await _body_of(request)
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


@router.post(
    "/sales/{mirror}",
    status_code=202,
    responses={
        200: response_doc(Receipt, "WooCommerce's unsigned ping, `webhook_id=N`. It starts nothing."),
        202: response_doc(Receipt, "Stored. The orders are read from the mirror afterwards."),
        **problem_docs({400: "A malformed notice.", 401: "No valid signature for that mirror.", 413: "Too large."}),
    },
    openapi_extra=_SIGNED | {"parameters": [{"name": "mirror", "in": "path", "required": True, "schema": _TEXT}]},
)
async def sales_notice(request: Request) -> Response:
    """Tell shopsync which orders of a mirror may have changed, so that it books their sales."""
    service, name = context(request).service, request.path_params["mirror"]
    body, ids = await _body_of(request), set()
    # An unknown mirror has no secrets, so a stranger learns no names.
    signatures = Signatures(mirror.webhook_secrets if (mirror := service.settings.mirrors.get(name)) else [])
    try:
        if signature := request.headers.get("x-wc-webhook-signature"):
            signatures.verify_woocommerce(body, signature)
            # A refusal would count towards disabling the webhook, and the next poll finds the order.
            with suppress(*_DECODING_ERRORS):
                ids = {_decode_delivery(body).id}
        elif "webhook-signature" in request.headers:
            signatures.verify_standard(body, request.headers)
            ids = _noticed_ids(service, body)[1]
        elif _PING.fullmatch(body):
            return json_response(Receipt(0))
        else:
            raise HTTPException(401, "the request is not signed")
    except SignatureError as error:
        log.warning("notice.refused", destination=name if mirror else None, reason=str(error))
        raise HTTPException(401, str(error)) from None
    return json_response(Receipt(await service.features.named(MirrorFeature, name).on_orders_saved(ids)), 202)


async def _body_of(request: Request) -> bytes:
    limit = context(request).service.settings.http.max_body_bytes
    return b"".join([chunk async for chunk in body_within(request, limit, "http.max_body_bytes")])


async def _delivered_ids(service: Service, body: bytes) -> set[int]:
    """Returns the product and parent IDs in a WooCommerce webhook. With no ID, it warns and returns an empty set."""
    try:
        delivery = _decode_delivery(body)
    except _DECODING_ERRORS:
        # Refusing it would count towards the seven failures that disable the webhook.
        log.warning("hint.skipped", reason=_NO_ID)
        await service.hints.note_trouble("no_id", _NO_ID)
        return set()
    return {delivery.id, delivery.parent_id or delivery.id}


def _noticed_ids(service: Service, body: bytes) -> tuple[str, set[int]]:
    """Returns the collection and the IDs in the body of a Standard Webhook. The collection is "" if none is named."""
    try:
        notice = _decode_notice(body)
    except _DECODING_ERRORS as error:
        raise HTTPException(400, f'the body must be {{"collection": "...", "ids": [...]}}: {error}') from None
    if notice.collection is not None:
        service.settings.collection(notice.collection)
    return notice.collection or "", set(notice.ids)
