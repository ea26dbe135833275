"""A small keep-alive HTTP/1.1 server on 127.0.0.1. `http.server` costs too much CPU for a benchmark."""

import json
import socket
import socketserver
import threading
from contextlib import suppress


class Connection(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        self.server.open.add(self.connection)
        with suppress(OSError):
            while line := self.rfile.readline():
                headers = {}
                while header := self.rfile.readline().strip():
                    name, _, value = header.decode("latin-1").partition(":")
                    headers[name.lower()] = value.strip()
                size = int(headers.get("content-length", 0))
                body = self.rfile.read(size)
                if not size or len(body) < size:
                    break
                self.server.answer(self, line.split()[1].decode(), headers, json.loads(body))
        self.server.open.discard(self.connection)

    def respond(self, status, headers, body):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.begin(status, {"content-length": len(body)} | headers, body)

    def begin(self, status, headers, body=b""):
        fields = {"content-type": "application/json"} | headers
        lines = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
        self.connection.sendall(f"HTTP/1.1 {status} Status\r\n{lines}\r\n".encode() + body)

    def drop(self):
        self.connection.shutdown(socket.SHUT_RDWR)


class Server(socketserver.ThreadingTCPServer):
    request_queue_size = 2048
    daemon_threads = True

    def __init__(self, answer):
        super().__init__(("127.0.0.1", 0), Connection)
        self.answer = answer
        self.open = set()
        self.stopped = threading.Event()
        self._acceptor = threading.Thread(target=self._accept, name="loopback", daemon=True)
        self._acceptor.start()

    def _accept(self):
        while True:
            connection, address = self.get_request()
            if self.stopped.is_set():
                connection.close()
                return
            self.process_request(connection, address)

    def stop(self):
        self.stopped.set()
        # Wakes the thread that waits in accept(), so that it never has to poll.
        socket.create_connection(self.server_address).close()
        self._acceptor.join()
        self.server_close()
        for connection in list(self.open):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
