"""Reads the logger's files with fastavro, Polars and DuckDB: read_logs.py RECORDS FILE..."""

import sys

import duckdb
import duckdb_extensions
import fastavro
import polars

COLUMNS = ["seq", "ax", "ay", "az", "gx", "gy", "gz", "temp"]
FIRST_SEQ = 100_000
FIRST_MICROS = 1_798_900_000_000_000


def with_fastavro(path):
    with open(path, "rb") as file:
        return [
            (round(record["t"].timestamp() * 1e6), *(record[name] for name in COLUMNS))
            for record in fastavro.reader(file)
        ]


def with_polars(path):
    return polars.read_avro(path).select(polars.col("t").dt.epoch("us"), *COLUMNS).rows()


def with_duckdb(path):
    query = f"select epoch_us(t), {', '.join(COLUMNS)} from read_avro(?)"
    return duckdb.execute(query, [path]).fetchall()


def main(count, *paths):
    duckdb_extensions.import_extension("avro")
    duckdb.load_extension("avro")
    readers = [with_fastavro, with_polars, with_duckdb]
    first, *others = ([row for path in paths for row in read(path)] for read in readers)
    expected = [(FIRST_MICROS + 1000 * i, FIRST_SEQ + i) for i in range(int(count))]
    if [row[:2] for row in first] != expected or any(rows != first for rows in others):
        sys.exit("fastavro, Polars and DuckDB do not all read what was logged")
    print(f"fastavro, Polars and DuckDB read the same {count} records.")


main(*sys.argv[1:])
