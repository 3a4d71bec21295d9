package avrolet;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;

/**
 * A request to the oracle, or its reply: a list of byte strings. It travels as a count and then
 * each string's length and bytes. Counts and lengths are 32-bit big-endian; numbers are text.
 */
final class Message {
  private final Deque<byte[]> parts = new ArrayDeque<>();

  static Message read(DataInputStream in) throws IOException {
    Message message = new Message();
    for (int count = in.readInt(); count > 0; count--) {
      message.add(in.readNBytes(in.readInt()));
    }
    return message;
  }

  void write(DataOutputStream out) throws IOException {
    out.writeInt(parts.size());
    for (byte[] part : parts) {
      out.writeInt(part.length);
      out.write(part);
    }
  }

  Message add(byte[] part) {
    parts.add(part);
    return this;
  }

  Message addText(Object value) {
    return add(value.toString().getBytes(UTF_8));
  }

  boolean hasMore() {
    return !parts.isEmpty();
  }

  byte[] bytes() {
    return parts.remove();
  }

  String text() {
    return new String(bytes(), UTF_8);
  }

  int number() {
    return Integer.parseInt(text());
  }
}
