"""A company's inspecting proxy on loopback: it takes CONNECT or SOCKS5, then answers as the vendor over TLS."""

import base64
import select
import socket
import ssl
import subprocess

from tests.support.server import Server

NAMES = ("api.anthropic.com", "chatgpt.com", "daily-cloudcode-pa.googleapis.com", "codex.corp.test", "files.test")
NAMES += ("api.z.ai", "open.bigmodel.cn", "api.kimi.com", "api.kimi.ai", "api.minimax.io", "api.minimax.cn")
NAMES += ("openrouter.ai", "opencode.ai")
# The authority has no key usage extension, like one made with a plain `openssl req -x509`.
_CONFIG = f"""
[req]
distinguished_name = name
[name]
[authority]
basicConstraints = critical, CA:true
subjectKeyIdentifier = hash
[server]
subjectAltName = IP:127.0.0.1, {", ".join(f"DNS:{name}" for name in NAMES)}
authorityKeyIdentifier = keyid
extendedKeyUsage = serverAuth
"""


class Authority:
    """A made-up certificate authority, and a certificate from it for each of NAMES."""

    def __init__(self, folder):
        (folder / "openssl.cnf").write_text(_CONFIG)
        request = "req -config openssl.cnf -newkey rsa:2048 -nodes"
        for command in (
            f"{request} -x509 -extensions authority -subj /CN=Made-up -keyout ca.key -out ca.pem",
            f"{request} -subj /CN=server -keyout server.key -out server.csr",
            "x509 -req -in server.csr -CA ca.pem -CAkey ca.key -set_serial 2 -extfile openssl.cnf -extensions server"
            " -out server.pem",
        ):
            subprocess.run(["openssl", *command.split()], cwd=folder, check=True, capture_output=True)
        self.file = folder / "ca.pem"
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(folder / "server.pem", folder / "server.key")


class Proxy(Server):
    """`tunnels` lists the protocol and the target of each tunnel. With `login` set, it wants that user:password."""

    def __init__(self, authority):
        self.tls, self.tunnels, self.login = authority.tls, [], None
        super().__init__()
        self.address = self.url.removeprefix("http://")

    def finish_request(self, request, client):
        first = request.recv(1, socket.MSG_PEEK)
        is_socks = first == b"\x05"
        if first == b"\x16":  # a client that speaks TLS to the proxy itself
            self._unwrap(request)
        elif target := self._socks(request) if is_socks else self._connect(request):
            self.tunnels.append(("socks" if is_socks else "connect", target))
            with self.tls.wrap_socket(socket.socket(fileno=request.detach()), server_side=True) as secured:
                super().finish_request(secured, client)

    def _unwrap(self, request):
        """Relays what comes through TLS to this proxy's plain port."""
        with (
            self.tls.wrap_socket(socket.socket(fileno=request.detach()), server_side=True) as outer,
            socket.create_connection(self.server_address) as inner,
        ):
            while data := (ready := select.select([outer, inner], [], [])[0][0]).recv(1 << 16):
                (inner if ready is outer else outer).sendall(data)

    def _connect(self, request):
        head = b""
        while not head.endswith(b"\r\n\r\n") and (byte := request.recv(1)):
            head += byte
        if self.login and b"Basic " + base64.b64encode(self.login.encode()) not in head:
            request.sendall(b"HTTP/1.1 407 Proxy Authentication Required\r\nContent-Length: 0\r\n\r\n")
            return None
        request.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        return head.split()[1].decode()

    def _socks(self, request):
        def take(count):
            return request.recv(count, socket.MSG_WAITALL)

        def take_counted():
            return take(take(1)[0])

        take(1), take_counted()  # the version, and the ways to log in
        request.sendall(b"\x05\x02" if self.login else b"\x05\x00")
        if self.login:
            take(1)
            accepted = b":".join((take_counted(), take_counted())) == self.login.encode()
            request.sendall(b"\x01\x00" if accepted else b"\x01\x01")
            if not accepted:
                return None
        take(4)  # "connect to a name"
        target = f"{take_counted().decode()}:{int.from_bytes(take(2))}"
        request.sendall(b"\x05\x00\x00\x01" + bytes(6))
        return target
