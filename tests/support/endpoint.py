"""An OpenAI-compatible endpoint that answers from a script."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SILENCE = object()


def says(content=None, tokens=100, **message):
    reply = {"role": "assistant", "content": content, **message}
    return {"choices": [{"index": 0, "message": reply}], "usage": {"total_tokens": tokens}}


def calls(tool, arguments=None, /, **named):
    function = {"name": tool, "arguments": arguments or json.dumps(named)}
    return says(tool_calls=[{"id": "call", "type": "function", "function": function}])


@contextlib.contextmanager
def scripted(*answers):
    """Each answer is JSON, bytes, a status or SILENCE, and the last is repeated. Gives the server."""
    ending = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            answer = answers[min(len(server.requests), len(answers) - 1)]
            server.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            server.keys.append(self.headers["Authorization"])
            if answer is SILENCE:
                ending.wait()
                return
            self.send_response(answer if isinstance(answer, int) else 200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(answer if isinstance(answer, bytes) else json.dumps(answer).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.requests, server.keys = f"http://127.0.0.1:{server.server_port}/v1", [], []
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            ending.set()
            server.shutdown()
