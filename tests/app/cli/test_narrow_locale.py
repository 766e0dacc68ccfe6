"""Commands in a locale that lacks the shop's letters, as under some cron daemons."""

import os
import subprocess
import sys


def test_a_letter_that_the_locale_lacks_is_printed_escaped():
    program = "from shopsync.core.display import escape_standard_streams as escape; escape(); print('\\u0141aka')"
    variables = os.environ | {"PYTHONIOENCODING": "ascii"}
    assert subprocess.check_output([sys.executable, "-c", program], env=variables) == b"\\u0141aka\n"
