"""The fault drill's short form. docs/drill.md has the long one."""

import subprocess
import sys

import pytest

from tests.drill.drill import Drill
from tests.drill.faults import KINDS
from tests.drill.sabotage import SABOTAGES
from tests.support.repository import ROOT


@pytest.mark.timeout(400)
async def test_every_check_holds_through_one_fault_of_each_kind(tmp_path):
    drill = Drill(seed=1, faults=len(KINDS), faults_a_round=len(KINDS) // 2)
    await drill.run(tmp_path)
    assert drill.faults.count == dict.fromkeys(KINDS, 1)
    assert drill.staff.tally["webhooks acknowledged"], "or no hint could have been lost"
    assert drill.customers.tally["orders on the outlet"], "or no sale could have been lost"
    assert (drill.round, drill.accidents) == (2, {"prices-divided": 1}), "the other round has only hints to go by"


def test_every_sabotage_still_has_its_target():
    for sabotage in SABOTAGES.values():
        function, code = sabotage.rewritten()
        assert (code.co_name, code.co_freevars) == (function.__name__, function.__code__.co_freevars)
    with pytest.raises(LookupError, match="exactly once"):
        SABOTAGES["source-keys"]._replace(old="a line that has been reworded").rewritten()


def test_the_judge_loads_none_of_shopsync():
    script = "import sys, tests.drill.judge; sys.exit('shopsync' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)
