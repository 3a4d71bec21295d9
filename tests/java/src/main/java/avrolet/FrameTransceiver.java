package avrolet;

import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.CRC32;
import org.apache.avro.ipc.Transceiver;

/**
 * A client's transport for a device that serves with {@code avrolet::rpc::Frames}.
 *
 * <p>A call whose request or response is damaged fails when the input stream times out.
 */
public final class FrameTransceiver extends Transceiver {
  private static final byte CHANNEL = (byte) 0xFD;
  private static final int HELLO = 0, WELCOME = 1, REQUEST = 2, RESPONSE = 3, LAST = 0x80;
  /** The channel, the sequence number, the header of a piece, and the checksum. */
  private static final int OVERHEAD = 2 + 9 + 4;
  private static final int MAX_PIECE = 119;

  private record Piece(int kind, short session, short index, ByteBuffer data) {}

  private final String name;
  private final InputStream in;
  private final OutputStream out;
  private int sequence;
  private short session;
  private int number;

  /** Avro remembers the server's protocol under {@code name}. */
  public FrameTransceiver(String name, InputStream in, OutputStream out) {
    this.name = name;
    this.in = new BufferedInputStream(in);
    this.out = out;
  }

  @Override
  public String getRemoteName() {
    return name;
  }

  @Override
  public void close() throws IOException {
    out.close();
  }

  @Override
  public void writeBuffers(List<ByteBuffer> buffers) throws IOException {
    number++;
    if (session == 0) {
      send(HELLO, 0, ByteBuffer.allocate(0));
      session = receive(WELCOME).session;
    }
    ByteBuffer message = ByteBuffer.allocate(buffers.stream().mapToInt(ByteBuffer::remaining).sum());
    buffers.forEach(message::put);
    for (int at = 0, index = 0; at < message.limit(); at += MAX_PIECE, index++) {
      int left = message.limit() - at;
      send(REQUEST | (left <= MAX_PIECE ? LAST : 0), index, message.slice(at, Math.min(left, MAX_PIECE)));
    }
  }

  @Override
  public List<ByteBuffer> readBuffers() throws IOException {
    List<ByteBuffer> buffers = new ArrayList<>();
    while (true) {
      Piece piece = receive(RESPONSE);
      if (piece.session == session && piece.index == (short) buffers.size()) {
        buffers.add(piece.data);
        if ((piece.kind & LAST) != 0) {
          return buffers;
        }
      }
    }
  }

  private void send(int kind, int index, ByteBuffer data) throws IOException {
    ByteBuffer frame = ByteBuffer.allocate(OVERHEAD + data.remaining()).order(ByteOrder.LITTLE_ENDIAN);
    frame.put(CHANNEL).put((byte) sequence);
    frame.put((byte) kind).putShort(session).putInt(number).putShort((short) index).put(data);
    frame.putInt(checksum(frame.array()));
    sequence = sequence == 255 ? 16 : sequence + 1; // Those below 16 tell of a restart.
    // COBS, for fewer than 254 bytes: each zero becomes the distance to the next.
    byte[] line = new byte[frame.limit() + 3];
    frame.get(0, line, 2, frame.limit());
    for (int at = line.length - 2, next = at + 1; at > 0; at--) {
      if (line[at] == 0) {
        line[at] = (byte) (next - at);
        next = at;
      }
    }
    out.write(line);
    out.flush();
  }

  /** The next sound piece of this kind that belongs to the current call. */
  private Piece receive(int kind) throws IOException {
    while (true) {
      byte[] bytes = unstuff();
      ByteBuffer frame = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
      boolean sound = bytes.length >= OVERHEAD && frame.getInt(bytes.length - 4) == checksum(bytes);
      if (sound && bytes[0] == CHANNEL && (bytes[2] & 0x7F) == kind && frame.getInt(5) == number) {
        ByteBuffer data = frame.slice(11, bytes.length - OVERHEAD);
        return new Piece(bytes[2], frame.getShort(3), frame.getShort(9), data);
      }
    }
  }

  private byte[] unstuff() throws IOException {
    ByteArrayOutputStream frame = new ByteArrayOutputStream();
    for (int untilCode = -1, next; (next = in.read()) != 0; untilCode--) {
      if (next < 0) {
        throw new EOFException();
      }
      if (untilCode >= 0) {
        frame.write(untilCode == 0 ? 0 : next);
      }
      if (untilCode <= 0) {
        untilCode = next;
      }
    }
    return frame.toByteArray();
  }

  /** Of all but the last four bytes. */
  private static int checksum(byte[] frame) {
    CRC32 crc = new CRC32();
    crc.update(frame, 0, frame.length - 4);
    return (int) crc.getValue();
  }
}
