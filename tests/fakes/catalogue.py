"""The parts of a model server that call no model: its list, and OpenRouter's word on a key."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "sk-or-0nlyF0rTheFakeCatalogue"


class FakeCatalogue:
    """OpenRouter lists its models for anyone. With `public` off, the list takes the key too."""

    def __init__(self, model_ids):
        self.models = {model_id: {"expiration_date": None} for model_id in model_ids}
        self.key = {"usage": 1.5, "limit_remaining": None, "is_free_tier": False}
        self.public = True
        self.authorizations = []

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.catalogue = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        catalogue, offered = self.server.catalogue, self.headers["Authorization"]
        catalogue.authorizations.append(offered)
        models = [{"id": name, **model} for name, model in catalogue.models.items()]
        data = {"/v1/key": catalogue.key, "/v1/models": models}.get(self.path)
        if data is None:
            self._send(404, {"error": {"code": 404, "message": "Not Found"}})
        elif offered == f"Bearer {KEY}" or (data is models and catalogue.public):
            self._send(200, {"data": data})
        else:
            self._send(401, {"error": {"code": 401, "message": f"Incorrect key: {offered}"}})

    def _send(self, status, document):
        body = json.dumps(document).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
