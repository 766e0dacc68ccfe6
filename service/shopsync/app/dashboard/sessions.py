"""Signs the admin in to the dashboard and out again.

Sessions and failed attempts are kept in the store (shopsync's own database), so that all processes share them.
"""

import hmac
import secrets
import time
import zlib
from math import ceil

from fastapi import HTTPException, Request, Response
from sqlalchemy import select

from shopsync.app.api.access import GUESS_WINDOW_SECONDS, MAX_GUESSES, network_of
from shopsync.app.api.context import context
from shopsync.store.tables import sessions, sign_in_attempts

_SESSION_SECONDS = 12 * 3600


class Session:
    """The dashboard session that one request belongs to, known by a random secret in a cookie."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self._context = context(request)
        self._store = self._context.service.store
        # Cookies ignore ports, and several shops may share a host.
        self._cookie_name = f"shopsync_{zlib.crc32(request.headers.get('host', '').encode()):08x}"
        self._secret = request.cookies.get(self._cookie_name, "")

    def _digest_for(self, purpose: str) -> str:
        """Derives a value for one purpose, such as the CSRF token, as an HMAC of the cookie's secret.

        The admin token is the HMAC key, so changing that token ends every session.
        """
        key = self._context.service.settings.admin_token.get_secret_value().encode()
        return hmac.new(key, f"{purpose} {self._secret}".encode(), "sha256").hexdigest()

    @property
    def csrf_token(self) -> str:
        return self._digest_for("form")

    @property
    def is_by_token(self) -> bool:
        """Whether the request has a bearer token. Browsers never add one unasked, so it needs no CSRF check."""
        return self._request.headers.get("authorization", "").lower().startswith("bearer")

    async def admit(self) -> None:
        """Raises 401 unless the request has the admin token, or the cookie of a session that has not expired."""
        if self.is_by_token:
            return self._context.tokens.admit_admin(self._request)
        is_live = sessions.c.digest == self._digest_for("session"), sessions.c.expires_at > time.time()
        if not (self._secret and await self._store.rows(select(sessions).where(*is_live))):
            raise HTTPException(401, "", {"WWW-Authenticate": "Bearer"})
        self._request.state.is_admin = True
        return None

    def check_origin(self) -> None:
        """Raises 403 if the browser says that another site sent the request."""
        if self._request.headers.get("sec-fetch-site") not in (None, "same-origin", "none"):
            raise HTTPException(403, "This form was sent from another site.")

    def check_form(self, token: object) -> None:
        """Raises 403 unless `token` is this session's CSRF token. A request with a bearer token needs none."""
        if not (self.is_by_token or hmac.compare_digest(str(token).encode(), self.csrf_token.encode())):
            raise HTTPException(403, "This form is from an earlier session. Load the page again.")

    async def begin(self, token: str, response: Response) -> None:
        """Signs in: checks that `token` is the admin token, stores a new session, and sets its cookie."""
        attempts = sign_in_attempts.c.caller == (network := network_of(self._request))
        await self._count_attempt(network)
        if not self._context.tokens.is_admin(token):
            has_token = self._context.service.settings.admin_token.get_secret_value()
            reason = "That is not the admin token." if has_token else "No one can sign in until admin_token is set."
            raise HTTPException(401, reason, {"WWW-Authenticate": "Bearer"})
        self._secret, now = secrets.token_urlsafe(32), time.time()
        async with self._store.write() as connection:
            await connection.execute(sign_in_attempts.delete().where(attempts))
            await connection.execute(sessions.delete().where(sessions.c.expires_at < now))
            row = {"digest": self._digest_for("session"), "expires_at": now + _SESSION_SECONDS}
            await connection.execute(sessions.insert(), row)
        self.set_cookie(response, self._cookie_name, self._secret, _SESSION_SECONDS)

    async def _count_attempt(self, network: str) -> None:
        """Counts an attempt to sign in, or raises 429 if the caller's IP network has used up its attempts.

        This comes before the token is checked, so that guesses sent all at once can't get past the limit.
        """
        now, table = time.time(), sign_in_attempts
        async with self._store.write() as connection:
            await connection.execute(table.delete().where(table.c.first_at < now - GUESS_WINDOW_SECONDS))
        await self._store.add_if_missing(table, caller=network, attempts=0, first_at=now)
        async with self._store.write() as connection:
            theirs = table.update().where(table.c.caller == network, table.c.attempts < MAX_GUESSES)
            if (await connection.execute(theirs.values(attempts=table.c.attempts + 1))).rowcount:
                return
            first_at = await connection.scalar(select(table.c.first_at).where(table.c.caller == network))
        seconds = ceil((first_at or now) + GUESS_WINDOW_SECONDS - now)
        advice = f"Too many attempts. Try again in {ceil(seconds / 60)} minutes."
        raise HTTPException(429, advice, {"Retry-After": str(seconds)})

    async def end(self, response: Response) -> None:
        """Signs out: deletes the session from the store, and clears its cookie."""
        async with self._store.write() as connection:
            await connection.execute(sessions.delete().where(sessions.c.digest == self._digest_for("session")))
        self.set_cookie(response, self._cookie_name, "", 0)

    def set_cookie(self, response: Response, name: str, value: str, seconds: int) -> None:
        # SameSite is lax, so that the link in an alert opens the dashboard signed in.
        is_secure = self._request.scope["scheme"] == "https"
        response.set_cookie(name, value, seconds, path="/admin", secure=is_secure, httponly=True, samesite="lax")
