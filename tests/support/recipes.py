"""A reader who follows a page of docs/recipes/ word for word, on one machine.

A step is a section such as `## 2. Connect the shop`. Its fenced blocks are followed in order, by their language:

    sh               Run in the reader's folder. `shopsync serve` goes on in the background.
    text             What the commands before it have printed. Any number matches any other, and `...` any text.
    toml             Added to the end of shopsync.toml.
    toml changed     Each line replaces the last one in shopsync.toml that has the same key.
    csv file=a.csv   Saved under that name, whatever the language.

Other blocks, and all that is done in a browser, are left to the test. So is a block with `sudo`, which sets up HTTPS.
"""

import os
import re
import shlex
import subprocess
import sys
import textwrap
import tomllib
from dataclasses import dataclass
from pathlib import Path

from tests.support.repository import ROOT
from tests.support.servers import Server

RECIPES = ROOT / "docs/recipes"
_SERVE = "shopsync serve"
_FENCE = re.compile(r"^ *```(\w*(?: changed)?)(?: file=(\S+))?\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)


@dataclass
class Block:
    language: str
    file: str
    text: str


class _Serve(Server):
    """`shopsync serve`, as the reader starts it."""

    def __init__(self, folder, shell_command):
        super().__init__(folder)
        self.shell_command = shell_command

    def command(self):
        return self.shell_command(f"exec {_SERVE} --port {self.port}")

    def answers(self):
        return self.listens()


class Recipe:
    """One page, followed in an empty folder. `values` has the reader's own text for each of the page's examples.

    With LIVE_INSTALL=1, step 1 installs a wheel of this tree. Otherwise it takes the shopsync that runs the tests.
    """

    def __init__(self, name, folder, values, port=None):
        self.page = (RECIPES / f"{name}.md").read_text()
        self.folder = folder / "reader"
        self.folder.mkdir()
        self.server = _Serve(folder, self._shell_command)
        self.server.port = port or self.server.port
        self.address = f"http://127.0.0.1:{self.server.port}"
        self.values = {"http://127.0.0.1:8000": self.address, "https://hub.example": self.address} | values
        self._background = []
        # Set this to have each number in a `text` block match only itself.
        self.has_exact_figures = False
        self.installs = os.environ.get("LIVE_INSTALL") == "1"

    def __enter__(self):
        return self

    def __exit__(self, *error):
        for process in self._background:
            process.terminate()
            process.wait()
        self.server.stop()

    @property
    def settings(self):
        return tomllib.loads((self.folder / "shopsync.toml").read_text())

    def blocks(self, number):
        """Returns a step's blocks, with the reader's values in them."""
        section = re.search(rf"^## {number}\. .*?(?=^## |\Z)", self.page, re.MULTILINE | re.DOTALL)
        assert section, f"the page has no step {number}"
        examples = re.compile("|".join(map(re.escape, sorted(self.values, key=len, reverse=True))))
        text = examples.sub(lambda example: self.values[example[0]], section[0])
        return [Block(language, file, textwrap.dedent(body)) for language, file, body in _FENCE.findall(text)]

    def step(self, number, typed=(), exit_code=0):
        """Follows a step, and returns what its commands printed.

        `typed` answers their questions. `exit_code` is that of the step's last block of commands, or a tuple with that
        of each block.
        """
        if number == 1:
            return self._install()
        blocks, printed = self.blocks(number), []
        commands = [block for block in blocks if block.language == "sh"]
        exit_codes = exit_code if isinstance(exit_code, tuple) else (0,) * (len(commands) - 1) + (exit_code,)
        for block in blocks:
            if block.file:
                self._save(block)
            elif block.language == "toml":
                with (self.folder / "shopsync.toml").open("a") as settings:
                    settings.write(block.text)
            elif block.language == "toml changed":
                self._change_settings(block.text)
            elif block.language == "text":
                assert_prints(printed[-1], block.text, has_exact_figures=self.has_exact_figures)
            elif block.language == "sh":
                printed.append(self.run(block.text, typed, exit_codes[len(printed)]))
        return "".join(printed)

    def start_step(self, number):
        """Follows a step whose one command never ends. Returns the file that gets what it prints."""
        *files, command = self.blocks(number)
        for block in files:
            self._save(block)
        printed = self.folder.with_name(f"step-{number}.log")
        with printed.open("w") as output:
            self._background.append(subprocess.Popen(self._shell_command(f"exec {command.text}"), stdout=output))
        return printed

    def run(self, commands, typed=(), exit_code=0):
        """Runs commands in the reader's terminal, and returns what they printed."""
        if "sudo " in commands:
            return ""
        if commands.partition("#")[0].strip() == _SERVE:
            self.server.stop()
            self.server.start()
            return ""
        done = subprocess.run(
            self._shell_command(commands),
            input="".join(f"{line}\n" for line in typed),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        print(f"$ {commands}{done.stdout}")
        assert done.returncode == exit_code, f"{commands}exited with {done.returncode}:\n{done.stdout}"
        return done.stdout

    def _save(self, block):
        (self.folder / block.file).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / block.file).write_text(block.text)

    def _change_settings(self, changed):
        file = self.folder / "shopsync.toml"
        lines = file.read_text().splitlines()
        for line in changed.splitlines():
            key = line.partition("=")[0]
            lines[max(at for at, old in enumerate(lines) if old.startswith(f"{key}="))] = line
        file.write_text("\n".join(lines) + "\n")

    def _install(self):
        if not self.installs:
            return ""
        wheels = self.folder.with_name("wheels")
        subprocess.run([sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", wheels, ROOT], check=True)
        self.values["/path/to/shopsync"] = str(next(wheels.glob("*.whl")))
        return "".join(self.run(block.text) for block in self.blocks(1))

    def _shell_command(self, commands):
        if self.installs:
            activate = "unset PYTHONPATH; if [ -d .venv ]; then . .venv/bin/activate; fi"
        else:
            activate = f"PATH={shlex.quote(str(Path(sys.executable).parent))}:$PATH"
        return ["bash", "-e", "-o", "pipefail", "-c", f"cd {shlex.quote(str(self.folder))}; {activate}\n{commands}"]


def assert_prints(printed, promised, *, has_exact_figures=False):
    """Asserts that each promised line is part of what was printed, in the same order."""
    rest = " ".join(printed.split())
    for line in promised.splitlines():
        pattern = ".*?".join(re.escape(" ".join(part.split())) for part in line.split("..."))
        found = re.search(pattern if has_exact_figures else re.sub(r"\d+", r"\\d+", pattern), rest)
        assert found, f"the page promises {line!r}, but the commands printed:\n{printed}"
        rest = rest[found.end() :]
