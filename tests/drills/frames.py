"""Just enough of a WebSocket. A library's client would take more of the cores than the server does."""

import asyncio
import struct
from contextlib import asynccontextmanager, closing
from urllib.parse import urlsplit

TEXT, CLOSE, LAST, MASKED = 0x1, 0x8, 0x80, 0x80
# A mask of zeros leaves the text as it is.
MASK = bytes(4)
UPGRADE = (
    "GET {0.path} HTTP/1.1\r\nHost: {0.netloc}\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
    "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n{1}\r\n"
)
CLOSED = (ConnectionError, EOFError)


class Socket:
    def __init__(self, reader, writer):
        self.reader, self.writer = reader, writer

    def send(self, text):
        data = text.encode()
        if len(data) < 126:
            head = struct.pack("!BB", LAST | TEXT, MASKED | len(data))
        elif len(data) < 1 << 16:
            head = struct.pack("!BBH", LAST | TEXT, MASKED | 126, len(data))
        else:
            head = struct.pack("!BBQ", LAST | TEXT, MASKED | 127, len(data))
        self.writer.write(head + MASK + data)

    async def receive(self):
        while True:
            kind, length = await self.reader.readexactly(2)
            if length > 125:
                length = int.from_bytes(await self.reader.readexactly(2 if length == 126 else 8))
            data = await self.reader.readexactly(length)
            if kind == LAST | TEXT:
                return data.decode()
            if kind == LAST | CLOSE:
                raise EOFError(data[2:].decode())


@asynccontextmanager
async def connect(url, headers=None):
    address = urlsplit(url)
    reader, writer = await asyncio.open_connection(address.hostname, address.port)
    with closing(writer):
        lines = "".join(f"{name}: {value}\r\n" for name, value in (headers or {}).items())
        writer.write(UPGRADE.format(address, lines).encode())
        response = await reader.readuntil(b"\r\n\r\n")
        assert response.startswith(b"HTTP/1.1 101"), response
        yield Socket(reader, writer)
