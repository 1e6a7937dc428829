"""Imports by URL, against a real HTTP server that the tests start on loopback."""

import base64
import gzip
import json
import os
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import trustme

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


def types(release):
    return f"{V2}node_types: {{Thing: {{properties: {{release: {{type: integer, default: {release}}}}}}}}}\n"


def release_at(url, **options):
    graph = tp.load(tp.Text(importing(url)), **{"network": True, "allow_hosts": ["127.0.0.1", "localhost"], **options})
    return graph.nodes["thing"].properties["release"]


def cache_entries():
    return list(Path(os.environ["TOSCA_POTENTIALS_CACHE"]).iterdir())


@pytest.fixture
def serve(monkeypatch, tmp_path):
    """`serve(answer)` starts a server, and gives its HOST:PORT. `answer(request)` gives status, headers and body.

    With `certified`, it speaks TLS, with a trusted certificate for that name. No proxy is set.
    """
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    servers = []

    def start(answer, certified=None):
        class Answering(Handler):
            def do_GET(self):
                status, headers, body = answer(self)
                body = body.encode() if isinstance(body, str) else body
                self.reply(status, **headers, **{"Content-Length": str(len(body))})
                self.wfile.write(body)

            do_CONNECT = do_GET

        started = ThreadingHTTPServer(("127.0.0.1", 0), Answering)
        if certified:
            authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            authority.issue_cert(certified).configure_cert(context)
            authority.cert_pem.write_to_path(tmp_path / "trusted.pem", append=True)
            monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "trusted.pem"))
            started.socket = context.wrap_socket(started.socket, server_side=True)
        servers.append(started)
        threading.Thread(target=started.serve_forever, args=(0.01,), daemon=True).start()
        return f"127.0.0.1:{started.server_port}"

    yield start
    for started in servers:
        started.shutdown()
        started.server_close()


def test_a_redirect_that_changes_gives_the_content_of_its_new_target(serve):
    """The server would call either file unchanged, if it were asked with the validators of the other."""
    latest = 2

    def answer(request):
        if request.path == "/latest.yaml":
            return 302, {"Location": f"/types.yaml?release={latest}"}, ""
        if request.headers["If-Modified-Since"]:
            return 304, {}, ""
        return 200, {"Last-Modified": "Tue, 02 Jan 2024 00:00:00 GMT"}, types(request.path[-1])

    url = f"http://{serve(answer)}/latest.yaml"
    assert release_at(url) == release_at(url) == 2
    latest = 1
    assert release_at(url) == release_at(url, network=False) == 1


def test_no_store_keeps_a_file_out_of_the_cache_and_removes_an_older_copy(serve):
    headers = {}
    url = f"http://{serve(lambda request: (200, headers, types(1)))}/types.yaml"
    assert (release_at(url), len(cache_entries())) == (1, 1)
    headers["Cache-Control"] = "private, No-Store"
    assert (release_at(url), cache_entries()) == (1, [])


def test_a_token_reaches_the_server_and_not_the_cache(serve):
    def answer(request):
        if request.path == "/types.yaml?token=hunter2":
            return 302, {"Location": "/signed.yaml?signature=hunter2"}, ""
        return (200, {}, types(1)) if request.path == "/signed.yaml?signature=hunter2" else (403, {}, "")

    url = f"http://me:hunter2@{serve(answer)}/types.yaml?token=hunter2"
    assert release_at(url) == release_at(url, network=False) == 1
    [entry] = cache_entries()
    assert b"hunter2" not in entry.read_bytes() + entry.name.encode()


def test_a_password_goes_with_relative_imports_and_not_with_a_redirect_elsewhere(serve):
    given = []

    def answer(request):
        given.append(request.headers["Authorization"])
        if request.path == "/moved.yaml":
            return 302, {"Location": f"http://{elsewhere}/types.yaml"}, ""
        return 200, {}, types(1) if request.path == "/types.yaml" else f"{V2}imports: [moved.yaml]"

    elsewhere = serve(answer)
    assert release_at(f"http://me:caf%C3%A9@{serve(answer)}/main.yaml") == 1
    expected = f"Basic {base64.b64encode('me:café'.encode()).decode()}"
    assert given == [expected, expected, None]


def test_a_compressed_reply_and_a_path_with_spaces(serve):
    def answer(request):
        found = request.path == "/caf%C3%A9%20types.yaml"
        return 200 if found else 404, {"Content-Encoding": "gzip"}, gzip.compress(types(1).encode())

    host = serve(answer)
    assert release_at(f"http://{host}/café types.yaml") == release_at(f"http://{host}/caf%C3%A9%20types.yaml") == 1


def test_https_checks_the_certificate_against_the_name_in_the_url(serve):
    host = serve(lambda request: (200, {}, types(int(request.headers["Host"].startswith("localhost:")))), "localhost")
    assert release_at(f"https://{host.replace('127.0.0.1', 'localhost')}/types.yaml") == 1
    assert "certificate is not valid for '127.0.0.1'" in errors(f"https://{host}/types.yaml", **ALLOWED)[0]


def test_https_may_not_redirect_to_http(serve):
    plain = serve(lambda request: (200, {}, types(1)))
    host = serve(lambda request: (302, {"Location": f"http://{plain}/types.yaml"}, ""), "127.0.0.1")
    assert "from https to http" in errors(f"https://{host}/types.yaml", **ALLOWED)[0]


def test_an_https_proxy_is_spoken_to_in_tls_and_the_guard_holds_behind_it(serve, monkeypatch):
    requests = []

    def proxy(request):
        requests.append((request.path, request.headers["Proxy-Authorization"]))
        return 200, {}, types(2)

    url = f"http://{serve(lambda request: (200, {}, types(1)))}/types.yaml"
    monkeypatch.setenv("HTTP_PROXY", f"https://me:hunter2@{serve(proxy, '127.0.0.1')}")
    assert "--allow-host" in errors(url, network=True)[0]
    assert release_at(url) == 2
    assert requests == [(url, f"Basic {base64.b64encode(b'me:hunter2').decode()}")]


def test_a_tunnel_is_asked_of_an_https_proxy_in_tls(serve, monkeypatch):
    requests = []

    def proxy(request):
        requests.append((request.command, request.path, "Proxy-Authorization" in request.headers))
        return 403, {}, ""

    host = serve(lambda request: (200, {}, types(1)), "127.0.0.1")
    monkeypatch.setenv("HTTPS_PROXY", f"https://me:hunter2@{serve(proxy, '127.0.0.1')}")
    assert "403" in errors(f"https://{host}/types.yaml", **ALLOWED)[0]
    assert requests == [("CONNECT", host, True)]


def test_a_proxy_that_fails_is_named_without_its_password(serve, monkeypatch):
    plain = serve(lambda request: (200, {}, types(1)))
    monkeypatch.setenv("HTTP_PROXY", f"https://me:hunter2@{plain}")
    [message] = errors(f"http://{plain}/types.yaml", **ALLOWED)
    assert (f"the proxy {plain} failed" in message, "hunter2" in message) == (True, False)


@pytest.mark.parametrize(("no_proxy", "release"), [("{host}", 1), ("a, 127.0.0.1", 1), ("*", 1), ("127.0.0.1:1", 2)])
def test_no_proxy_may_name_a_host_with_or_without_its_port(serve, monkeypatch, no_proxy, release):
    host = serve(lambda request: (200, {}, types(1)))
    monkeypatch.setenv("HTTP_PROXY", serve(lambda request: (200, {}, types(2))))
    monkeypatch.setenv("NO_PROXY", no_proxy.format(host=host))
    assert release_at(f"http://{host}/types.yaml") == release


def test_sarif_places_a_mistake_in_a_fetched_file_on_the_local_import(serve, cli, write):
    files = {
        "/main.yaml": f"{V2}imports: [base.yaml]",
        "/base.yaml": V2 + "node_types: {Thing: {derived_from: Nothing}}",
    }
    host = serve(lambda request: (200, {}, files[request.path]))
    write("service.yaml", importing("local.yaml"))
    write("local.yaml", f"{V2}imports:\n  - http://{host}/main.yaml\n")
    done = cli("validate", "service.yaml", "--format", "sarif", "--allow-host", host)
    [result] = json.loads(done.stdout)["runs"][0]["results"]
    [location] = result["locations"]
    assert location["physicalLocation"]["artifactLocation"]["uri"] == "local.yaml"
    assert location["physicalLocation"]["region"]["startLine"] == 3
    assert result["message"]["text"].startswith(f"http://{host}/base.yaml:2:36: ")
