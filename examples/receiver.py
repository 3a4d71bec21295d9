"""Prints the records of a frame stream as JSON lines, going by docs/frame-format.md alone.

    pip install fastavro
    stty -F /dev/ttyUSB0 raw 115200 && python3 receiver.py < /dev/ttyUSB0

It does not hold the records that come before their schema, and never asks for one.
"""

import io
import json
import sys
import zlib

import fastavro

ANNOUNCEMENT = (0xFF, 0)


def frames(stream):
    """The runs of bytes between zeros."""
    rest = b""
    while chunk := stream.read1():
        *whole, rest = (rest + chunk).split(b"\0")
        yield from whole


def unstuff(frame):
    """Undoes COBS. A frame that is cut short gives nothing."""
    plain, at = bytearray(), 0
    while at < len(frame):
        code = frame[at]
        plain += frame[at + 1 : at + code]
        at += code
        if code < 0xFF and at < len(frame):
            plain.append(0)
    return plain if at == len(frame) else b""


def gap(last, number):
    """How many frames are missing between two sequence numbers."""
    expected = 16 if last == 255 else last + 1
    if number >= expected:
        return number - expected
    return number if number < 16 else number - expected + 240


def main():
    schemas, texts, last, lost = {}, {}, None, 0
    for frame in map(unstuff, frames(sys.stdin.buffer)):
        if len(frame) < 6:
            continue
        channel = (frame[0], zlib.crc32(frame[:-4]) ^ int.from_bytes(frame[-4:], "little"))
        if channel != ANNOUNCEMENT and channel not in schemas:
            continue
        lost += 0 if last is None else gap(last, frame[1])
        last, payload = frame[1], io.BytesIO(frame[2:-4])
        if channel != ANNOUNCEMENT:
            record = fastavro.schemaless_reader(payload, schemas[channel])
            print(json.dumps(record, default=str), flush=True)
            continue
        announced = (payload.read(1)[0], int.from_bytes(payload.read(4), "little"))
        total, offset = (fastavro.schemaless_reader(payload, "int") for _ in range(2))
        text = texts.pop(announced, b"") if offset > 0 else b""
        if len(text) == offset:
            texts[announced] = text + payload.read()
            if len(texts[announced]) == total:
                schemas[announced] = fastavro.parse_schema(json.loads(texts.pop(announced)))
    print(json.dumps({"frames lost": lost}))


if __name__ == "__main__":
    main()
