"""`write SCHEMA JSON` prints confluent-kafka's message in hex; `read SCHEMA HEX` does the reverse."""

import json
import sys

from confluent_kafka.schema_registry import Schema, SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

verb, schema, value = sys.argv[1:]
# This registry lives in the process. Other schemas come first, so that the id takes two bytes.
registry = SchemaRegistryClient.new_client({"url": "mock://"})
for size in range(300):
    other = {"type": "fixed", "name": "Other", "size": size}
    registry.register_schema(f"other-{size}", Schema(json.dumps(other), "AVRO"))
schema_id = registry.register_schema("sensors-value", Schema(schema, "AVRO"))
context = SerializationContext("sensors", MessageField.VALUE)
settings = {"subject.name.strategy.type": "TOPIC"}

if verb == "write":
    print(schema_id, AvroSerializer(registry, schema, conf=settings)(json.loads(value), context).hex())
else:
    record = AvroDeserializer(registry, conf=settings)(bytes.fromhex(value), context)
    print(json.dumps(record, default=lambda time: round(time.timestamp() * 1e6)))
