"""Verifies a webhook's signature, whether made in WooCommerce's way or by the Standard Webhooks specification."""

import base64
import hmac

from standardwebhooks import Webhook, WebhookVerificationError
from starlette.datastructures import Headers

from shopsync.core.errors import UsageError
from shopsync.settings.values import standard_webhooks_key
from shopsync.wordpress.php import decode_special_characters


class SignatureError(UsageError):
    """A webhook's signature matches none of the secrets, or is malformed or out of date."""

    code = "unauthorized"


class Signatures:
    """Checks signatures against the webhook secrets. One match is enough, so that secrets can be rotated."""

    def __init__(self, secrets: list[str]) -> None:
        self._woocommerce_keys = [decode_special_characters(secret).encode() for secret in secrets]
        self._standard = [Webhook(standard_webhooks_key(secret)) for secret in secrets]

    def verify_woocommerce(self, body: bytes, signature: str) -> None:
        offered = signature.encode()
        for key in self._woocommerce_keys:
            if hmac.compare_digest(base64.b64encode(hmac.digest(key, body, "sha256")), offered):
                return
        raise SignatureError("X-WC-Webhook-Signature does not match")

    def verify_standard(self, body: bytes, headers: Headers) -> None:
        cause = "No matching signature found"
        for webhook in self._standard:
            try:
                webhook.verify(body, dict(headers), json_parse=False)
            except WebhookVerificationError as error:
                cause = str(error)
            else:
                return
        raise SignatureError(f"webhook-signature: {cause}")
