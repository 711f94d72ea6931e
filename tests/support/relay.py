"""A TCP relay on loopback that can fall silent, as a lost route or a dead balancer does."""

import contextlib
import selectors
import socket
import threading


class Relay:
    def __init__(self, port):
        self._upstream = ("127.0.0.1", port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.server = f"https://127.0.0.1:{self._listener.getsockname()[1]}"
        self._selector = selectors.DefaultSelector()
        self._selector.register(self._listener, selectors.EVENT_READ)
        self._sockets, self._lost = [self._listener], set()
        self._silent = self._closed = False
        self._thread = threading.Thread(target=self._run, daemon=True)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._closed = True
        self._thread.join()
        self._selector.close()
        for each in self._sockets:
            each.close()

    def fall_silent(self):
        """Carry nothing more, and close nothing."""
        self._silent = True
        self._lost.update(self._sockets)

    def recover(self):
        """Carry new connections. The old ones stay open, and silent."""
        self._silent = False

    def _run(self):
        while not self._closed:
            for key, _ in self._selector.select(0.05):
                if key.fileobj is self._listener:
                    self._accept()
                else:
                    self._carry(key.fileobj, key.data)

    def _accept(self):
        client, _ = self._listener.accept()
        self._sockets.append(client)
        if not self._silent:
            server = socket.create_connection(self._upstream)
            self._sockets.append(server)
            self._selector.register(client, selectors.EVENT_READ, server)
            self._selector.register(server, selectors.EVENT_READ, client)

    def _carry(self, source, target):
        if self._silent or source in self._lost:
            self._selector.unregister(source)
            return
        with contextlib.suppress(OSError):
            if data := source.recv(65536):
                target.sendall(data)
                return
        self._selector.unregister(source)
        with contextlib.suppress(OSError):
            target.shutdown(socket.SHUT_WR)
