package avrolet;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.Encoder;
import org.apache.avro.io.EncoderFactory;

/** Java's generic reader and writer, set up so that a value keeps its bytes on the way through. */
public final class Datums {
  /** Only the classic reader lets a subclass choose the type of a map. */
  private static final GenericData DATA = new GenericData().setFastReaderEnabled(false);

  private Datums() {}

  /** A reader whose maps keep their order. Either schema may be null, for a file to supply. */
  public static GenericDatumReader<Object> reader(Schema writer, Schema reader) {
    return new GenericDatumReader<>(writer, reader, DATA) {
      @Override
      protected Object newMap(Object old, int size) {
        return new LinkedHashMap<>();
      }

      @Override
      protected Object newArray(Object old, int size, Schema schema) {
        return new ArrayList<>();
      }
    };
  }

  /** Decodes exactly one datum. */
  public static Object decode(Schema writer, Schema reader, byte[] datum) throws IOException {
    BinaryDecoder decoder = DecoderFactory.get().binaryDecoder(datum, null);
    Object value = reader(writer, reader).read(null, decoder);
    if (!decoder.isEnd()) {
      throw new IOException("bytes follow the end of the datum");
    }
    return value;
  }

  public static byte[] encode(Schema schema, Object value) throws IOException {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    write(schema, value, EncoderFactory.get().directBinaryEncoder(out, null));
    return out.toByteArray();
  }

  public static byte[] toJson(Schema schema, Object value) throws IOException {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    write(schema, value, EncoderFactory.get().jsonEncoder(schema, out));
    return out.toByteArray();
  }

  public static Object fromJson(Schema schema, String json) throws IOException {
    return reader(schema, schema).read(null, DecoderFactory.get().jsonDecoder(schema, json));
  }

  private static void write(Schema schema, Object value, Encoder encoder) throws IOException {
    new GenericDatumWriter<>(schema, DATA).write(value, encoder);
    encoder.flush();
  }
}
