"""A server with a binary log, a shop that shopsync may follow there, and a hub that does."""

import json
from itertools import count

from shopsync.app.ops.status import report
from shopsync.sources.hints import HintQueue
from tests.support.client import eventually
from tests.support.doctor import account
from tests.support.servers import QUICK_TABLES, MySQL
from tests.support.site import WritableSite
from tests.support.web import certificate

LOGS_ROWS = ("--log-bin=binlog", "--binlog-format=ROW")
# A simple product that only `FollowedHub.catch_up` edits.
_MARKER = 21


def start_logging_server(new_server, folder):
    server = new_server(folder, *LOGS_ROWS, *QUICK_TABLES)
    if not isinstance(server, MySQL):  # which makes its own
        public, private = certificate(folder)
        server.options += [f"--ssl-cert={public}", f"--ssl-key={private}"]
    server.start()
    return server


def allow_following(shop):
    shop.mariadb.sql(f"GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO {account(shop)}")


def logged_shop(server):
    shop = WritableSite(server, "shop.sql")
    allow_following(shop)
    shop.settings["binlog"] = True
    return shop


def purge_log(server):
    """Leaves only a new file. MariaDB keeps the one before it until its transactions are on the disk."""
    server.sql("FLUSH BINARY LOGS")
    while len(files := server.sql("SHOW BINARY LOGS")) > 1:
        server.sql(f"FLUSH ENGINE LOGS; PURGE BINARY LOGS TO '{files[-1][0]}'")


class FollowedHub:
    """A hub whose scans have no schedule and whose shop sends no webhook, so that only the log brings changes."""

    def __init__(self, hub, monkeypatch):
        self.hub, self.shop, self.settings = hub, hub.shop, hub.settings
        self._hinted, self._names, self._scans_seen = set(), count(), 0
        monkeypatch.setattr("shopsync.features.binlog.scans.LULL_SECONDS", 0)
        monkeypatch.setattr("shopsync.features.binlog.scans._SPACING", 0)
        monkeypatch.setattr("shopsync.features.binlog.follower.CHECK_SECONDS", 0.5)
        add = HintQueue.add

        async def note_and_add(queue, collection, ids, **options):
            self._hinted.update(ids)
            await add(queue, collection, ids, **options)

        monkeypatch.setattr(HintQueue, "add", note_and_add)

    async def start(self):
        """Waits until the log is followed, and the scan for what came before has ended."""
        self.client = await self.hub.start()
        await eventually(lambda: self.state().get("position"))
        await self.catch_up()
        return self

    def state(self):
        rows = self.hub.store_sql("SELECT place FROM places WHERE name = 'binlog'")
        return json.loads(rows[0][0].replace("\\\\", "\\")) if rows else {}

    async def shows(self, record_id, **values):
        await eventually(lambda: self.client.shows(record_id, **values))

    async def catch_up(self):
        """Waits until all writes so far have been acted on.

        Gives the IDs that were hinted since the last call, and whether a scan was asked for.
        """
        self.shop.set_post(_MARKER, post_title=f"Marker {next(self._names)}")
        await eventually(lambda: _MARKER in self._hinted)
        hinted, self._hinted = self._hinted - {_MARKER}, set()
        # The follower takes one step at a time, so this second edit is seen after all that the first has led to.
        self.shop.set_post(_MARKER, post_title=f"Marker {next(self._names)}")
        await eventually(lambda: _MARKER in self._hinted)
        hinted, self._hinted = (hinted | self._hinted) - {_MARKER}, set()
        busy = "SELECT 1 FROM runs WHERE finished_at IS NULL UNION SELECT 1 FROM due_work WHERE queue LIKE '%hints'"
        await eventually(lambda: not self.hub.store_sql(busy))
        seen, self._scans_seen = self._scans_seen, len(self.runs("incremental"))
        return hinted, self._scans_seen > seen

    def runs(self, job):
        return [row[0] for row in self.hub.store_sql(f"SELECT state FROM runs WHERE job = '{job}' ORDER BY id")]

    async def card(self):
        return next(card for card in (await report(self.hub.service)).cards if card.subject == "binlog")

    async def says(self, kind, words):
        """Waits for this concern in /status. It must be on the dashboard's card, and leave the status healthy."""

        async def is_told():
            status = await self.client.status()
            found = [one for one in status["concerns"] if (one["subject"], one["kind"]) == ("binlog", kind)]
            return status["healthy"] and any(words in one["message"] for one in found)

        await eventually(is_told)
        assert any(words in one.message for one in (await self.card()).concerns)
