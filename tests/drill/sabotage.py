"""Guarantees to take out, to show that the drill notices. The product has no switch for any of this.

Each rewrites one function in the memory of the drill's processes, before they start.
"""

import inspect
import pkgutil
import textwrap
from types import CodeType
from typing import NamedTuple

from tests.drill.judge import CAP, COPIES, HEALTH, HINTS, IDENTITY, ONE_STOCK, PRIVACY, SILENT, SOLD, SPREAD, TWINS


class Sabotage(NamedTuple):
    what: str
    # The check that must catch it.
    check: str
    target: str
    old: str
    new: str
    # Those that it takes to show it. By default the drill runs as usual.
    accidents: tuple[str, ...] = ()

    def rewritten(self):
        """Gives the function and its new code, or raises if the product no longer has what is to be replaced."""
        found = pkgutil.resolve_name(f"shopsync.{self.target}")
        function = inspect.unwrap(getattr(found, "fget", found))
        source = textwrap.dedent(inspect.getsource(function))
        if source.count(self.old) != 1:
            raise LookupError(f"{self.target} does not have {self.old!r} exactly once")
        module = compile(source.replace(self.old, self.new), f"<sabotaged {self.target}>", "exec")
        return function, next(one for one in module.co_consts if isinstance(one, CodeType))

    def __call__(self):
        function, code = self.rewritten()
        function.__code__ = code


SABOTAGES = {
    "checksums": Sabotage(
        "A scan takes every record that it knows for unchanged",
        COPIES,
        "sources.database.source:DatabaseSource._compare",
        " if record.checksum == checksums.of(record.id, depends_on[record.id])",
        "",
    ),
    "cursor": Sabotage(
        "The mirror's cursor moves before its records are written",
        COPIES,
        "catalogue.push:Push.step",
        "await self._deliver(",
        "await saved.move(cursor, replace(cursor, change_number=last)); await self._deliver(",
    ),
    "leases": Sabotage(
        "A dead process's lease never lapses",
        COPIES,
        "runs.runs:_is_free",
        "run.lease_until < time.time()",
        "not run.lease_until",
    ),
    "fence": Sabotage(
        "A run that was taken over goes on writing",
        COPIES,
        "runs.lease:Lease.check",
        "raise LeaseLostError(",
        "LeaseLostError(",
    ),
    "acknowledgement": Sabotage(
        "A hint is acknowledged before it is committed",
        HINTS,
        "sources.hints:HintQueue.add",
        "await asyncio.shield(self._next_commit)",
        "pass",
    ),
    "claims": Sabotage(
        "A worker deletes hints as it claims them",
        HINTS,
        "runs.due_work:WorkQueue.claim",
        "self._change(claim,",
        "self._change(self._delete,",
    ),
    "binlog-position": Sabotage(
        "After a break, the binary log is followed from its end",
        SILENT,
        "features.binlog.follower:LogFollower._connect",
        "self._state.position or files.end",
        "files.end",
    ),
    "source-keys": Sabotage(
        "The writer does not read the source keys that an earlier process left",
        TWINS,
        "writer.source_keys:SourceKeyIndex.of",
        "await _bearers(sql, key)",
        "Packed(int), None",
    ),
    "passwords": Sabotage(
        "A post with a password counts as public",
        PRIVACY,
        "wordpress.rows:PostRow.is_public",
        " and not self.has_password",
        "",
    ),
    "allow-list": Sabotage(
        "A field that is not on the allow-list is served",
        PRIVACY,
        "wordpress.builder:RecordBuilder.__init__",
        "select_fields(collection.fields)",
        "select_fields([*collection.fields, 'admin_notes'])",
    ),
    "feed-cap": Sabotage(
        "The feed has no cap",
        CAP,
        "sources.gates:FeedGates.__init__",
        '"have vanished from the source", cap_percent',
        '"", 100',
        ("deletion",),
    ),
    "import-cap": Sabotage(
        "An import has no cap",
        CAP,
        "features.imports.doubts:import_limits",
        '"would be archived", percent',
        '"", 100',
        ("deletion",),
    ),
    "marketplace-cap": Sabotage(
        "A marketplace has no cap",
        CAP,
        "features.marketplaces.marketplace:_limits",
        '"listings would go off sale", cap_percent',
        '"", 100',
        ("deletion",),
    ),
    "prices": Sabotage(
        "The gate finds no price suspect",
        SPREAD,
        "runs.gate.prices:PriceHistory.is_suspect",
        "if after == past.written:",
        "if True:",
        ("prices-divided",),
    ),
    "sell-outs": Sabotage(
        "The writer does not tell the gate what would sell out",
        SPREAD,
        "writer.harms:proposal_for",
        'harms[Harm.SELL_OUT] = ""',
        "pass",
        ("sell-out",),
    ),
    "clues": Sabotage(
        "A record is known by its ID alone",
        IDENTITY,
        "wordpress.clues:is_another_record",
        "if earlier == now:",
        "if True:",
        ("restore",),
    ),
    "orders": Sabotage(
        "An import takes no open order off the supplier's figure",
        SOLD,
        "features.imports.apply.web_sales:WebSales.unbooked",
        "line.kept",
        "0",
    ),
    "outlet-orders": Sabotage(
        "An import takes none of the outlet's orders off the supplier's figure",
        ONE_STOCK,
        "stock.channel_book:OpenSales.units_of",
        "return units",
        "return 0",
    ),
    "ledger": Sabotage(
        "The booking does not ask the shop's ledger what is booked already",
        ONE_STOCK,
        "stock.ledger:take_from_ledgers",
        "if sale.line in ledger.lines",
        "if False",
    ),
    "refunds": Sabotage(
        "An order's line is not followed once it is known",
        ONE_STOCK,
        "stock.sales:Sales.record",
        "changed.append(sale)",
        "pass",
    ),
    "write-check": Sabotage(
        "The status only reads the store",
        HEALTH,
        "app.ops.status:report",
        "await service.write_check.run()",
        "pass",
        ("follower-disk", "hub-disk"),
    ),
    "holds": Sabotage(
        "The status leaves out what is held",
        HEALTH,
        "app.ops.status:_Inspection._add_feature",
        "if hold := holds.get(gate.name):",
        "if hold := None:",
        ("prices-divided",),
    ),
}
