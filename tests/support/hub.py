"""A Hugging Face Hub on the loopback interface, which serves folders and has no listing API."""

import contextlib
import hashlib
import http.server
import re
import threading
import urllib.parse
from pathlib import Path

COMMIT = "1" * 40
_PAGE = b"<!DOCTYPE html><html><body>Please log in.</body></html>"


class Hub(http.server.ThreadingHTTPServer):
    """Serves files at `/NAME/resolve/REVISION/FILE`, and 404 elsewhere. Use it in a `with`.

    Attributes:
        state: how it answers. It may be changed at any time.
            "files": with the files. Like a mirror's, its 404 has none of the Hub's headers.
            "silent": it accepts connections and never answers.
            "forbidden": with 403.
            "gated": as for a model whose terms the user has not accepted.
            "login": with a login page and status 200.
            "login_as_file": the same, but with the headers that the file would have.
        serves_commits: whether a revision may be a commit, or only `main`.
        requests: the path of each request so far.
    """

    def __init__(self, folders=()):
        """Takes folders by name. A data set's name starts with `datasets/`."""
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.state, self.serves_commits, self.requests = "files", True, []
        self.revisions, self.closing = {}, threading.Event()
        for name, folder in dict(folders).items():
            self.publish(name, folder)

    def publish(self, name, folder, commit=COMMIT):
        """Adds a commit, and moves `main` to it."""
        self.revisions[name, commit] = self.revisions[name, "main"] = commit, Path(folder)

    def environment(self, home):
        """The variables that send another process here, with its Hugging Face cache in `home`."""
        caches = {"HF_HOME": str(home), "HF_HUB_CACHE": str(home / "hub")}
        return {"HF_ENDPOINT": self.url, "HF_HUB_DISABLE_TELEMETRY": "1", **caches}

    def patch(self, monkeypatch, home):
        """Does the same for this process, whose libraries have read the variables already."""
        constants = {
            "ENDPOINT": self.url,
            "HUGGINGFACE_CO_URL_TEMPLATE": self.url + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(home / "hub"),
            "HF_HUB_DISABLE_TELEMETRY": True,
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
            "HF_HUB_OFFLINE": False,
        }
        for name, value in constants.items():
            monkeypatch.setattr(f"huggingface_hub.constants.{name}", value)
        monkeypatch.setattr("huggingface_hub.hf_api.api.endpoint", self.url)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server, urllib.parse.unquote(self.path)
        hub.requests.append(path)
        if hub.state == "silent":
            hub.closing.wait()
        elif hub.state == "forbidden":
            self._send(403)
        elif hub.state == "gated":
            self._send(401, headers={"X-Error-Code": "GatedRepo"})
        elif hub.state == "login":
            self._send(200, _PAGE)
        elif found := self._find(path):
            commit, file = found
            body = file.read_bytes()
            headers = {"X-Repo-Commit": commit, "ETag": f'"{hashlib.sha256(body).hexdigest()}"'}
            self._send(200, _PAGE if hub.state == "login_as_file" else body, headers)
        else:
            self._send(404)

    do_HEAD = do_POST = do_GET

    def _find(self, path):
        if not (match := re.fullmatch("/(.+?)/resolve/([^/]+)/(.+)", path)):
            return None
        name, revision, file = match.groups()
        served = self.server.serves_commits or revision == "main"
        commit, folder = self.server.revisions.get((name, revision), (None, None))
        return (commit, folder / file) if served and folder and (folder / file).is_file() else None

    def _send(self, status, body=b"", headers=()):
        with contextlib.suppress(ConnectionError):
            self.send_response(status)
            for name, value in {"Content-Length": len(body), **dict(headers)}.items():
                self.send_header(name, value)
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(body)

    def log_message(self, *_):
        pass
