"""Imports by URL, against a real HTTP server that the tests start on loopback."""

import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

import tosca_potentials as tp

V2 = "tosca_definitions_version: tosca_2_0\n"
ALLOWED = {"network": True, "allow_hosts": "127.0.0.1"}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.requests.append((self.path, self.headers["If-None-Match"]))
        redirects = {
            "/moved": "/types/main.yaml",
            "/loop": "/loop",
            "/elsewhere": f"http://localhost:{server.server_port}/types/main.yaml",
        }
        if self.path in redirects:
            self.reply(302, Location=redirects[self.path])
        elif self.path == "/stall":
            server.finished.wait()
        elif self.path == "/trickle":
            self.reply(200)
            self.stream(b" ", pause=0.05)
        elif self.path == "/announced":
            self.reply(200, **{"Content-Length": str(200 << 20)})
        elif self.path == "/endless":
            self.reply(200)
            self.stream(bytes(1 << 20), pause=0)
        elif self.path == "/cut":
            self.reply(200, **{"Content-Length": "999"})
            self.wfile.write(V2.encode())
        elif self.path in server.files:
            tag = f'"{hash(server.files[self.path])}"'
            self.reply(304 if self.headers["If-None-Match"] == tag else 200, ETag=tag)
            if self.headers["If-None-Match"] != tag:
                self.wfile.write(server.files[self.path].encode())
        else:
            self.reply(500 if self.path == "/broken" else 404)

    def reply(self, status, **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def stream(self, piece, pause):
        try:
            while not self.server.finished.wait(pause):
                self.wfile.write(piece)
        except OSError:
            return

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    started = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    started.requests, started.finished = [], threading.Event()
    started.url = f"http://127.0.0.1:{started.server_port}"
    started.files = {
        "/types/main.yaml": V2 + "imports: [base.yaml]\nnode_types: {Thing: {derived_from: Base}}",
        "/types/base.yaml": V2 + "node_types: {Base: {}}",
        "/sneaky.yaml": V2 + "imports: ['file:local.yaml']",
    }
    threading.Thread(target=started.serve_forever, args=(0.01,), daemon=True).start()
    yield started
    started.finished.set()
    started.shutdown()
    started.server_close()


def importing(url):
    return f"{V2}imports: ['{url}']\nservice_template:\n  node_templates:\n    thing: {{type: Thing}}\n"


def errors(url, **options):
    return [each.message for each in tp.validate(tp.Text(importing(url)), **options).errors]


@pytest.mark.parametrize("path", ["/types/main.yaml", "/moved"])
def test_a_fetched_file_imports_what_is_beside_it(server, path):
    assert errors(server.url + path, **ALLOWED) == []
    assert server.requests[-1][0] == "/types/base.yaml"


def test_the_cache_is_revalidated_and_serves_offline(server):
    url = f"{server.url}/types/main.yaml"
    assert "the network is off" in errors(url)[0]
    assert server.requests == []
    assert errors(url, **ALLOWED) == errors(url, **ALLOWED) == errors(url) == []
    assert [tag is not None for _, tag in server.requests] == [False, False, True, True]
    server.files["/types/base.yaml"] = V2
    assert errors(url, **ALLOWED) == ["there is no node type 'Base'"]


def test_a_damaged_or_unwritable_cache_changes_nothing(server, monkeypatch, write):
    url = f"{server.url}/types/main.yaml"
    assert errors(url, **ALLOWED) == []
    for entry in Path(os.environ["TOSCA_POTENTIALS_CACHE"]).iterdir():
        entry.write_bytes(entry.read_bytes().replace(b"Base", b"Vase"))
    assert "the cache has no copy" in errors(url)[0]
    assert errors(url, **ALLOWED) == []
    monkeypatch.setenv("TOSCA_POTENTIALS_CACHE", str(write("not a folder", "")))
    assert errors(url, **ALLOWED) == []


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("/absent", "404 Not Found"),
        ("/broken", "500 Internal Server Error"),
        ("/loop", "redirects more than"),
        ("/elsewhere", "--allow-host localhost"),
        ("/stall", "did not finish answering in 0.3 s"),
        ("/trickle", "did not finish answering in 0.3 s"),
        ("/announced", "128 MiB"),
        ("/endless", "128 MiB"),
        ("/cut", "before the end of the file"),
        ("/sneaky.yaml", "may not import a local one"),
    ],
)
def test_a_failed_fetch_gets_one_clear_error(server, monkeypatch, path, words):
    if "0.3 s" in words:
        monkeypatch.setenv("TOSCA_POTENTIALS_FETCH_SECONDS", "0.3")
    [message] = errors(server.url + path, **ALLOWED)
    assert words in message


def test_the_command_line_needs_leave_for_a_loopback_host(server, cli):
    text = importing(f"{server.url}/types/main.yaml")
    assert "--allow-host 127.0.0.1" in cli("validate", "-", stdin=text).stdout
    assert "the network is off" in cli("validate", "-", "--offline", "--allow-host", "127.0.0.1", stdin=text).stdout
    assert server.requests == []
    assert cli("validate", "-", "--allow-host", "127.0.0.1", stdin=text).returncode == 0


def test_a_password_in_a_url_is_not_shown(server):
    report = tp.validate(tp.Text(importing(server.url.replace("//", "//me:hunter2@") + "/absent")), **ALLOWED)
    assert not report.valid
    assert "hunter2" not in tp.to_json(report)
