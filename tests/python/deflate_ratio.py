"""Compares the device's deflate with zlib's fixed Huffman code: deflate_ratio.py FOLDER"""

import io
import pathlib
import sys
import zlib

import fastavro

MOST_POINTS = 3


def sizes(path):
    """The bytes of all blocks: plain, as they are in the file, and as zlib makes them."""
    plain = ours = theirs = 0
    file = path.read_bytes()
    for block in fastavro.block_reader(io.BytesIO(file)):
        frame = io.BytesIO(file[block.offset : block.offset + block.size])
        fastavro.schemaless_reader(frame, "long")
        data = fastavro.schemaless_reader(frame, "bytes")
        records = zlib.decompress(data, -15)
        packer = zlib.compressobj(6, zlib.DEFLATED, -15, 8, zlib.Z_FIXED)
        plain += len(records)
        ours += len(data)
        theirs += len(packer.compress(records) + packer.flush())
    return plain, ours, theirs


print(f"deflate at 2 KiB blocks, as % of the input (within {MOST_POINTS} points of zlib's Z_FIXED):")
gaps = []
for path in sorted(pathlib.Path(sys.argv[1]).glob("*.avro")):
    plain, ours, theirs = sizes(path)
    print(f"  {path.stem:<6} {100 * ours / plain:5.1f}  (zlib {100 * theirs / plain:.1f})")
    gaps.append(100 * (ours - theirs) / plain)
if max(gaps) > MOST_POINTS:
    sys.exit("the device's deflate is too far behind")
