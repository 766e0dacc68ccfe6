"""Private MariaDB, MySQL and Redis servers, on free loopback ports."""

import getpass
import os
import shutil
import socket
import subprocess
import time
from contextlib import suppress
from itertools import count
from subprocess import PIPE

_turns = count(os.getpid() * 97)
_END = "-- end of output --"
# The least convenient default that a host may have. shopsync's sessions must not depend on the server's.
_STRICT_MODE = "--sql-mode=ANSI_QUOTES,PIPES_AS_CONCAT,NO_BACKSLASH_ESCAPES,ONLY_FULL_GROUP_BY,TRADITIONAL"
# They make tables cheaper to create and to write. What is committed still outlasts a killed server.
QUICK_TABLES = (
    "--innodb-flush-log-at-trx-commit=2",
    "--innodb-file-per-table=0",
    "--innodb-doublewrite=0",
    "--innodb-stats-persistent=0",
    "--innodb-purge-threads=1",
)


def free_port():
    """Below the ports that the system hands out, and apart from other pytest processes', so that it stays free."""
    first = 20_000 + 1000 * (int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:]) % 12)
    while True:
        port = first + next(_turns) % 1000
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


def program(name):
    found = shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")
    if not found:
        raise RuntimeError(f"{name} is not installed: tests/run installs it, or says how")
    return found


def _close(client):
    """Gives what it wrote to standard error."""
    client.kill()
    with suppress(BrokenPipeError):
        client.stdin.close()
    client.wait()
    with client.stdout, client.stderr:
        return client.stderr.read()


class Server:
    def __init__(self, folder):
        self.folder = folder
        self.port = free_port()
        self.process = None

    def start(self):
        if self.process and self.process.poll() is None:
            return
        log = self.folder / "server.log"
        with log.open("a") as output:
            self.process = subprocess.Popen(self.command(), stdout=output, stderr=output, stdin=subprocess.DEVNULL)
        deadline = time.monotonic() + 60
        while not self.answers():
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{self.command()[0]} did not start:\n{log.read_text()[-2000:]}")
            time.sleep(0.01)

    def listens(self):
        """Cheaper to ask again and again than a client program."""
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True

    def stop(self):
        if self.process:
            self.process.terminate()
            self.process.wait()

    def kill(self):
        if self.process:
            self.process.kill()
        self.stop()


class DatabaseServer(Server):
    """MariaDB's client programs serve for MySQL too."""

    def __init__(self, folder, *options):
        super().__init__(folder)
        self._idle_clients = []
        self.options = ["--no-defaults", f"--datadir={folder}/data", f"--user={getpass.getuser()}"]
        self.options.append(f"--tmpdir={folder}")  # at start, a server clears out others' temporary tables
        subprocess.run(self.install_command(), check=True, capture_output=True)
        self.options += [f"--port={self.port}", "--bind-address=127.0.0.1", "--socket=server.sock"]
        self.options += ["--character-set-server=utf8mb4", *self.strict_options, *options]

    def client(self, name="mariadb"):
        command = [program(name), "--no-defaults", "-h127.0.0.1", f"-P{self.port}", "-uroot"]
        if name == "mariadb":
            command.append("--init-command=SET sql_mode = '', group_concat_max_len = 1048576")
        return command

    def answers(self):
        return (
            self.listens() and subprocess.run([*self.client(), "-e", "SELECT 1"], capture_output=True).returncode == 0
        )

    def sql(self, script, database=None):
        """Gives the rows of the output, as text."""
        client = self._take_client()
        use = f"USE {database};" if database else ""
        # Connecting anew ends the script's session, as leaving the client would.
        with suppress(BrokenPipeError):
            client.stdin.write(f"{use}\n{script}\n\\g\nDELIMITER ;\nCONNECT information_schema;\nSELECT '{_END}';\n")
            client.stdin.flush()
        output = ""
        for line in client.stdout:
            if line == f"{_END}\n":
                self._idle_clients.append(client)
                return [row.split("\t") for row in output.splitlines()]
            output += line
        raise AssertionError(_close(client)[-2000:])  # a client leaves at its first error

    def _take_client(self):
        """Clients are kept, since starting one costs ten times what most statements do."""
        with suppress(IndexError):
            return self._idle_clients.pop()
        # Each script ends by connecting anew, and a TLS handshake would cost many times what the script does.
        by_socket = ("-hlocalhost", "--protocol=socket", "--socket=server.sock", "--skip-ssl")
        command = [*self.client(), *by_socket, "--default-character-set=utf8mb4", "-N", "--unbuffered"]
        pipes = {"stdin": PIPE, "stdout": PIPE, "stderr": PIPE}
        return subprocess.Popen(command, cwd=self.folder / "data", encoding="utf-8", **pipes)

    def stop(self):
        while self._idle_clients:
            _close(self._idle_clients.pop())
        super().stop()

    def url(self, database, user="root"):
        return f"mysql://{user}@127.0.0.1:{self.port}/{database}"


class MariaDB(DatabaseServer):
    strict_options = (_STRICT_MODE, "--innodb-force-primary-key")

    def install_command(self):
        return [
            program("mariadb-install-db"),
            *self.options,
            "--auth-root-authentication-method=normal",
            "--skip-test-db",
        ]

    def command(self):
        return [program("mariadbd"), *self.options]

    def disconnect(self, user):
        self.sql(f"KILL USER {user}")


class MySQL(DatabaseServer):
    strict_options = (
        _STRICT_MODE,
        *("--sql-require-primary-key", "--gtid-mode=ON", "--enforce-gtid-consistency"),
        "--sync-binlog=0",
        *("--mysqlx=OFF", "--secure-file-priv=NULL", "--performance-schema=OFF", "--max-allowed-packet=16M"),
    )

    def __init__(self, mysqld, folder, *options):
        self._mysqld = mysqld
        super().__init__(folder, *options)

    def install_command(self):
        return [self._mysqld, *self.options, "--initialize-insecure"]

    def command(self):
        return [self._mysqld, *self.options]

    def disconnect(self, user):
        for (session,) in self.sql(f"SELECT id FROM information_schema.PROCESSLIST WHERE user = '{user}'"):
            with suppress(AssertionError):  # it has just left
                self.sql(f"KILL {session}")


class Redis(Server):
    def command(self):
        return [
            program("redis-server"),
            "--port",
            str(self.port),
            "--bind",
            "127.0.0.1",
            "--save",
            "",
            "--dir",
            self.folder,
        ]

    def send(self, *words):
        done = subprocess.run([program("redis-cli"), "-p", str(self.port), *words], capture_output=True, text=True)
        return done.stdout.strip()

    def answers(self):
        return self.listens() and self.send("PING") == "PONG"

    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}"
