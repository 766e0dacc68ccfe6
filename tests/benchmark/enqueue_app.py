"""The usual way to take webhooks on this stack: verify, then one arq job a request."""

import hmac
import json
import os
from contextlib import asynccontextmanager

from arq import create_pool
from arq.connections import RedisSettings
from fastapi import FastAPI, Request, Response

from tests.support.client import WEBHOOK_SECRET, sign


@asynccontextmanager
async def lifespan(app):
    app.state.redis = await create_pool(RedisSettings.from_dsn(os.environ["REDIS_URL"]))
    yield


app = FastAPI(lifespan=lifespan)


@app.post("/status-change")
async def status_change(request: Request):
    body = await request.body()
    if not hmac.compare_digest(sign(WEBHOOK_SECRET.encode(), body), request.headers["x-wc-webhook-signature"]):
        return Response(status_code=401)
    await app.state.redis.enqueue_job("refresh", json.loads(body)["id"])
    return Response(status_code=202)
