"""A chat that takes alerts, and a monitor that takes the heartbeat."""

import json

from tests.support.web import Site


class Chat(Site):
    def settings(self, **more):
        addresses = {"webhook_url": f"{self.address}/chat", "heartbeat_url": f"{self.address}/beat"}
        return {"name": "Acme", "settle_seconds": 0, **addresses, **more}

    def texts(self):
        return [json.loads(request.body)["text"] for request in self.requests if request.path == "/chat"]

    def beats(self):
        return sum(request.path == "/beat" for request in self.requests)
