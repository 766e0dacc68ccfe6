"""The services of deploy/compose.yaml as plain processes on loopback, since the tests have no Docker engine."""

import os
import shutil
import ssl
import subprocess
import sys
from pathlib import Path

import yaml

from tests.support.client import Client
from tests.support.repository import ROOT
from tests.support.servers import Redis, Server, free_port, program

DEPLOY = ROOT / "deploy"
# Compose's network is moved onto loopback, so that a test can call from the proxy's address.
NETWORK = "127.29.80"


def checked(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


class Caddy(Server):
    """With the shipped Caddyfile, and an authority of its own that nothing but the test trusts."""

    def __init__(self, folder, caddyfile, environment):
        super().__init__(folder)
        folder.mkdir()
        self.plain_port, self.environment = free_port(), environment
        self.domain = environment["DOMAIN"]
        options = ["admin off", "local_certs", "skip_install_trust", "default_bind 127.0.0.1"]
        options += [f"http_port {self.plain_port}", f"https_port {self.port}"]
        (folder / "Caddyfile").write_text("\n".join(["{", *options, "}", f"import {caddyfile}\n"]))

    def command(self, verb="run"):
        variables = self.environment | dict.fromkeys(("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"), self.folder)
        caddy = [program("caddy"), verb, "--config", self.folder / "Caddyfile"]
        return ["env", *(f"{name}={value}" for name, value in variables.items()), *caddy]

    def answers(self):
        return self.listens() and "certificate obtained" in (self.folder / "server.log").read_text()

    def client(self):
        trust = ssl.create_default_context(cafile=self.folder / "caddy/pki/authorities/local/root.crt")
        return Client(f"https://{self.domain}:{self.port}", verify=trust)


class Stack:
    def __init__(self, folder, mariadb_port=3306):
        self.folder = folder
        self.deploy = shutil.copytree(DEPLOY, folder / "deploy", ignore=self._an_operators_files)
        checked(self.deploy / "configure", "localhost")
        with (self.deploy / ".env").open("a") as file:
            file.write(f"NETWORK={NETWORK}\nPORT=8001\n")
        self.compose = self.resolve("compose.yaml")
        self.services = self.compose["services"]
        self.api_port, self.redis = free_port(), Redis(folder)
        self._ports = {"8000": self.api_port, "6379": self.redis.port, "3306": mariadb_port}
        self._processes = []
        proxy = self.services["proxy"]
        self.proxy = Caddy(folder / "proxy", self._mounts(proxy)["/etc/caddy/Caddyfile"], self._environment(proxy))

    @staticmethod
    def _an_operators_files(_folder, names):
        return {".env", "secrets", "shopsync.toml", "compose.override.yaml"}.intersection(names)

    def resolve(self, *files):
        """Compose validates them, and fills in anchors and variables."""
        command = [program("docker-compose"), *(f"--file={file}" for file in files), "config"]
        return yaml.safe_load(checked(*command, cwd=self.deploy, env={"PATH": os.environ["PATH"]}).stdout)

    def secret(self, name):
        return (self.deploy / "secrets" / name).read_text().strip()

    def local(self, text):
        """With loopback and a free port for each address inside Compose."""
        for service, port in (("api", "8000"), ("redis", "6379"), ("mariadb", "3306")):
            assert service in self.services
            text = text.replace(f"{service}:{port}", f"127.0.0.1:{self._ports[port]}")
        return str({**self._ports, "0.0.0.0": "127.0.0.1"}.get(text, text))

    def _environment(self, service):
        return {name: self.local(value) for name, value in service["environment"].items()}

    def _mounts(self, service):
        return {one["target"]: one["source"] for one in service["volumes"] if "type" in one and one["type"] == "bind"}

    def start_redis(self):
        name, *arguments = map(self.local, self.services["redis"]["command"])
        self.redis.command = lambda: [program(name), *arguments, "--bind", "127.0.0.1", "--dir", self.folder]
        self.redis.start()

    def start(self, name):
        """As the image would, with a folder in place of the container's root."""
        service, root = self.services[name], self.folder / f"{name}-{len(self._processes)}"
        for inside in ("run/secrets", "etc/shopsync"):
            (root / inside).mkdir(parents=True)
        for secret in service["secrets"]:
            text = Path(self.compose["secrets"][secret["source"]]["file"]).read_text()
            (root / "run/secrets" / secret["source"]).write_text(self.local(text))
        for target, source in self._mounts(service).items():
            shutil.copy(source, f"{root}{target}")
        variables = {
            key: f"{root}{text}" if text[0] == "/" else text for key, text in self._environment(service).items()
        }
        command = [sys.executable, "-m", "shopsync", *map(self.local, service["command"])]
        with (root / "log").open("w") as log:
            process = subprocess.Popen(command, cwd=root / "etc/shopsync", env=os.environ | variables, stderr=log)
        process.log = (root / "log").read_text
        self._processes.append(process)
        return process

    def stop(self):
        for process in self._processes:
            process.kill()
            process.wait()
        self.proxy.stop()
        self.redis.stop()
