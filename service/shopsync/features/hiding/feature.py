"""The warnings about mass hiding, as a feature. `runs/gate/hiding.py` makes them, for the feed and each mirror."""

from shopsync.framework.feature import Feature, Wording
from shopsync.runs.gate.hiding import HIDING
from shopsync.runs.run import Run


class HidingFeature(Feature):
    """The runs that warn of many hidden records. They block nothing, and stay held until a person acknowledges them."""

    other_run_names = (HIDING,)
    approval_needs_job = False
    wording = Wording(
        "These have left already. Approving only says that you have seen it.",
        rejection="",
        differences_title="What was hidden",
    )

    async def approve(self, run: Run) -> None:
        gates = [gate for feature in self.parts.features for gate in feature.gates]
        if not any([await gate.approve(run.id, f"seen: {run.message}", is_final=True) for gate in gates]):
            raise run.nothing_held_error()

    def looks_again(self, job: str) -> None:
        """Return None, since rejecting such a run also says that it was seen."""
