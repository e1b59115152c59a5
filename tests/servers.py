"""A corpus mirror and a model hub on the loopback interface."""

import base64
import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

TOKEN = "hf_" + "w" * 30
READ_TOKEN = "hf_" + "r" * 30


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        server, path = self.server.owner, unquote(urlsplit(self.path).path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        server.requests.append(f"{self.command} {path}")
        fault = next(
            (own.pop(0) for part, own in server.faults.items() if part in path and own), None
        )
        if fault == "drop":
            return
        status, content, headers = (
            (fault, b"", {}) if isinstance(fault, int) else server.respond(self, path, body)
        )
        if fault == "html":
            status, content, headers = 200, b"<html>Sign in</html>", {}
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        length = {} if fault in ("unsized", "unsized cut") else {"Content-Length": len(content)}
        for name, value in {**length, **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content[: len(content) // 2] if "cut" in str(fault) else content)

    do_GET = do_HEAD = do_POST = do_PUT = answer

    def log_message(self, *_):
        pass


class _Server:
    def __init__(self):
        self.requests = []
        # For paths with this part, the next answers: a status, "drop", "cut", "unsized",
        # "unsized cut" or "html".
        self.faults = {}
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._http.server_close()


class Mirror(_Server):
    def __init__(self):
        super().__init__()
        self.files = {}

    def respond(self, request, path, body):
        return (200, self.files[path], {}) if path in self.files else (404, b"", {})


class Hub(_Server):
    def __init__(self, home):
        super().__init__()
        self.commits = {}
        self.private = {}
        self.large = {}
        self.gated = set()
        # The bodies of the requests to make a repository.
        self.created = []
        self.env = {
            "HF_ENDPOINT": self.url,
            "HF_HOME": home,
            "HF_HUB_OFFLINE": None,
            "HF_TOKEN": TOKEN,
        }

    def add(self, repo, folder):
        self.commits[repo] = {"1" * 40: {path.name: path.read_bytes() for path in folder.iterdir()}}

    def files(self, repo):
        return list(self.commits[repo].values())[-1]

    def respond(self, request, path, body):
        if request.command == "PUT":
            self.large[path.rpartition("/")[2]] = body
            return 200, b"", {}
        if request.command == "POST":
            token = request.headers.get("Authorization", "").removeprefix("Bearer ")
            if token not in (TOKEN, READ_TOKEN):
                return 401, {"error": f"bad token {token}"}, {}
            return self._write(path, body) if token == TOKEN else (403, {"error": "read only"}, {})
        route = r"(?:/api/models)?/([^/]+/[^/]+)(?:/(revision|tree|resolve)/([^/]+)/?(.*))?"
        match = re.fullmatch(route, path)
        if not match or match[1] not in self.commits:
            # As the real one does, so as to hide which private repositories exist.
            return 401, {"error": "Invalid credentials"}, {"X-Error-Code": "RepoNotFound"}
        if match[1] in self.gated:
            return 403, {"error": "Access is restricted"}, {"X-Error-Code": "GatedRepo"}
        repo, action, revision, name = match.groups()
        sha = list(self.commits[repo])[-1] if revision in (None, "main") else revision
        if sha not in self.commits[repo]:
            return 404, {}, {"X-Error-Code": "RevisionNotFound"}
        files = self.commits[repo][sha]
        if action in (None, "revision"):
            siblings = [{"rfilename": own} for own in files]
            return (
                200,
                {
                    "id": repo,
                    "sha": sha,
                    "private": self.private.get(repo, False),
                    "siblings": siblings,
                },
                {},
            )
        if action == "tree" and not name:
            return (
                200,
                [
                    {"type": "file", "path": n, "size": len(c), "oid": _sha(c)}
                    for n, c in files.items()
                ],
                {},
            )
        if name not in files:
            return 404, {}, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": sha}
        return 200, files[name], {"ETag": f'"{_sha(files[name])}"', "X-Repo-Commit": sha}

    def _write(self, path, body):
        if "/commit/" in path:
            return self._commit("/".join(path.split("/")[3:5]), body)
        asked = json.loads(body)
        if path == "/api/repos/create":
            self.created.append(asked)
            repo = f"{asked.get('organization') or 'me'}/{asked['name']}"
            status = 409 if repo in self.commits else 200
            self.commits.setdefault(repo, {"0" * 40: {}})
            self.private.setdefault(
                repo, bool(asked.get("private")) or asked.get("visibility") == "private"
            )
            return status, {"url": f"{self.url}/{repo}"}, {}
        if "/preupload/" in path:
            modes = {
                f["path"]: "lfs" if f["path"].endswith((".safetensors", ".onnx")) else "regular"
                for f in asked["files"]
            }
            return (
                200,
                {
                    "files": [
                        {"path": n, "uploadMode": m, "shouldIgnore": False}
                        for n, m in modes.items()
                    ]
                },
                {},
            )
        if path.endswith("/objects/batch"):
            objects = [
                {**o, "actions": {"upload": {"href": f"{self.url}/lfs/{o['oid']}"}}}
                for o in asked["objects"]
            ]
            return 200, {"transfer": "basic", "objects": objects}, {}
        return (200, {}, {}) if path == "/api/validate-yaml" else (404, {}, {})

    def _commit(self, repo, body):
        files = dict(self.files(repo))
        for line in map(json.loads, body.splitlines()):
            value = line["value"]
            if line["key"] == "file":
                files[value["path"]] = base64.b64decode(value["content"])
            elif line["key"] == "lfsFile":
                files[value["path"]] = self.large[value["oid"]]
            elif line["key"] == "deletedFile":
                del files[value["path"]]
        sha = _sha(body + bytes([len(self.commits[repo])]))
        self.commits[repo][sha] = files
        return 200, {"commitUrl": f"{self.url}/{repo}/commit/{sha}", "commitOid": sha}, {}


def _sha(content):
    return hashlib.sha1(content).hexdigest()
