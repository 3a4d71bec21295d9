"""Loads logs/*/*.avro with one tool, and prints each record as a line: fleet.py TOOL"""

import glob
import sys

COLUMNS = ["temp", "co2_ppm", "humidity", "pressure", "battery_mv", "status"]


def with_fastavro():
    import fastavro

    newest = fastavro.schema.load_schema("env.avsc")
    records = []
    for path in glob.glob("logs/*/*.avro"):
        with open(path, "rb") as file:
            records += fastavro.reader(file, reader_schema=newest)
    return [
        (it["device"], round(it["t"].timestamp() * 1000), *(it[name] for name in COLUMNS))
        for it in records
    ]


def with_polars():
    import polars

    frames = [polars.read_avro(path) for path in glob.glob("logs/*/*.avro")]
    logs = polars.concat(frames, how="diagonal_relaxed")
    return logs.select("device", polars.col("t").dt.epoch("ms"), *COLUMNS).rows()


def with_duckdb():
    import duckdb
    import duckdb_extensions

    duckdb_extensions.import_extension("avro")
    duckdb.load_extension("avro")
    paths = glob.glob("logs/*/*.avro")
    query = " union all by name ".join(["from read_avro(?)"] * len(paths))
    logs = duckdb.sql(query, params=paths)
    return logs.select(f"device, epoch_ms(t), {', '.join(COLUMNS)}").fetchall()


for row in globals()[f"with_{sys.argv[1]}"]():
    print(",".join("null" if cell is None else str(cell) for cell in row))
