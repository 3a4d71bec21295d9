package avrolet;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.File;
import java.io.IOException;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.avro.Schema;
import org.apache.avro.SchemaCompatibility;
import org.apache.avro.SchemaNormalization;
import org.apache.avro.file.CodecFactory;
import org.apache.avro.file.DataFileReader;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.file.SeekableFileInput;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.BinaryData;
import org.apache.avro.message.BinaryMessageDecoder;
import org.apache.avro.message.BinaryMessageEncoder;
import org.apache.avro.tool.Tool;
import org.apache.avro.util.RandomData;

/**
 * Answers requests on standard input until it closes. tests/support/src/oracle.rs is the client,
 * and describes each call. A reply ends with the exception that stopped the call, or with "".
 */
public final class Oracle {
  private final Map<String, Schema> schemas = new HashMap<>();

  public static void main(String[] args) throws IOException {
    var in = new DataInputStream(new BufferedInputStream(System.in, 1 << 16));
    var out = new DataOutputStream(new BufferedOutputStream(System.out, 1 << 16));
    // Some of avro-tools' commands chat on System.out, which would garble the replies.
    System.setOut(new PrintStream(PrintStream.nullOutputStream()));
    Oracle oracle = new Oracle();
    while (true) {
      Message request;
      try {
        request = Message.read(in);
      } catch (EOFException end) {
        return;
      }
      Message reply = new Message();
      try {
        oracle.answer(request, reply);
        reply.addText("");
      } catch (Exception | StackOverflowError | OutOfMemoryError refusal) {
        reply.addText(refusal);
      }
      reply.write(out);
      out.flush();
    }
  }

  private void answer(Message request, Message reply) throws Exception {
    String call = request.text();
    switch (call) {
      case "read_file" -> readFile(request, reply);
      case "tool" -> tool(request, reply);
      default -> answer(call, schema(request.text()), request, reply);
    }
  }

  private void answer(String call, Schema schema, Message request, Message reply) throws Exception {
    switch (call) {
      case "canonical" -> reply.addText(SchemaNormalization.toParsingForm(schema));
      case "fingerprint" ->
          reply.add(SchemaNormalization.parsingFingerprint("CRC-64-AVRO", schema));
      case "to_json" -> reply.add(Datums.toJson(schema, value(schema, request)));
      case "from_json" -> reply.add(Datums.encode(schema, Datums.fromJson(schema, request.text())));
      case "resolve" -> {
        Schema reader = schema(request.text());
        reply.add(Datums.encode(reader, Datums.decode(schema, reader, request.bytes())));
      }
      case "incompatibilities" -> SchemaCompatibility
          .checkReaderWriterCompatibility(schema(request.text()), schema)
          .getResult()
          .getIncompatibilities()
          .forEach(reason -> reply.addText(reason.getType() + " at " + reason.getLocation()));
      case "compare" ->
          reply.addText(BinaryData.compare(request.bytes(), 0, request.bytes(), 0, schema));
      case "random" -> {
        for (Object value : new RandomData(schema, request.number(), Long.parseLong(request.text()))) {
          reply.add(Datums.encode(schema, value));
        }
      }
      case "to_single_object" -> {
        var out = new ByteArrayOutputStream();
        new BinaryMessageEncoder<>(GenericData.get(), schema).encode(value(schema, request), out);
        reply.add(out.toByteArray());
      }
      case "from_single_object" -> {
        byte[] message = request.bytes();
        // Java's decoder checks the header. The value is read again, to keep its maps in order.
        new BinaryMessageDecoder<>(GenericData.get(), schema).decode(message);
        byte[] datum = java.util.Arrays.copyOfRange(message, 10, message.length);
        reply.add(Datums.encode(schema, Datums.decode(schema, schema, datum)));
      }
      case "write_file" -> writeFile(schema, request);
      default -> throw new AssertionError("no call " + call);
    }
  }

  private Schema schema(String text) {
    if (schemas.size() > 256) {
      schemas.clear();
    }
    return schemas.computeIfAbsent(text, key -> new Schema.Parser().parse(key));
  }

  private static Object value(Schema schema, Message request) throws IOException {
    return Datums.decode(schema, schema, request.bytes());
  }

  private void readFile(Message request, Message reply) throws IOException {
    File path = new File(request.text());
    Schema expected = request.hasMore() ? schema(request.text()) : null;
    try (var input = new SeekableFileInput(path);
        var file = new DataFileReader<>(input, Datums.reader(null, expected))) {
      reply.addText(file.getMetaKeys().size());
      for (String key : file.getMetaKeys()) {
        reply.addText(key).add(file.getMeta(key));
      }
      Schema schema = expected == null ? file.getSchema() : expected;
      while (file.hasNext()) {
        reply.add(Datums.encode(schema, file.next()));
      }
    }
  }

  private static void writeFile(Schema schema, Message request) throws IOException {
    File path = new File(request.text());
    try (var file = new DataFileWriter<>(new GenericDatumWriter<>())) {
      file.setCodec(CodecFactory.fromString(request.text())).setSyncInterval(request.number());
      for (int entries = request.number(); entries > 0; entries--) {
        file.setMeta(request.text(), request.bytes());
      }
      file.create(schema, path);
      while (request.hasMore()) {
        file.append(value(schema, request));
      }
    }
  }

  private static void tool(Message request, Message reply) throws Exception {
    Class<?> type = Class.forName("org.apache.avro.tool." + request.text());
    var stdin = new ByteArrayInputStream(request.bytes());
    List<String> args = new ArrayList<>();
    while (request.hasMore()) {
      args.add(request.text());
    }
    var stdout = new ByteArrayOutputStream();
    var stderr = new ByteArrayOutputStream();
    Tool tool = (Tool) type.getConstructor().newInstance();
    int code = tool.run(stdin, new PrintStream(stdout), new PrintStream(stderr), args);
    if (code != 0) {
      throw new IOException("exit code " + code + ": " + stderr);
    }
    reply.add(stdout.toByteArray());
  }
}
