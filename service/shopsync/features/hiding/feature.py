"""The feature for warnings that many records were hidden at once. `runs/gate/hiding.py` makes the warnings."""

from types import MappingProxyType

from shopsync.framework.feature import Feature, Wording
from shopsync.runs.gate.hiding import HIDING
from shopsync.runs.run import Run


class HidingFeature(Feature):
    """Lets a person acknowledge a warning of many hidden records. The warning is a held run, but blocks nothing."""

    other_run_titles = MappingProxyType({HIDING: "Many records were hidden"})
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
        """Return None: no job has to run after a person rejects the warning, since that only acknowledges it."""
