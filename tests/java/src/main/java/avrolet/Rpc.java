package avrolet;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpServer;
import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URI;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.avro.AvroRemoteException;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.Protocol;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.Encoder;
import org.apache.avro.io.EncoderFactory;
import org.apache.avro.ipc.HttpTransceiver;
import org.apache.avro.ipc.RPCContext;
import org.apache.avro.ipc.RPCPlugin;
import org.apache.avro.ipc.Responder;
import org.apache.avro.ipc.SocketServer;
import org.apache.avro.ipc.SocketTransceiver;
import org.apache.avro.ipc.Transceiver;
import org.apache.avro.ipc.generic.GenericRequestor;
import org.apache.avro.ipc.generic.GenericResponder;

/**
 * avro-ipc's client and server on loopback. Each line of input is a command, and gets one line.
 *
 * <pre>
 * protocol FILE                  gives Java's hash of it
 * connect socket|http|frames PORT
 * call NAME JSON                 gives "ok JSON", "error JSON" or "system TEXT"
 * ping                           gives the name of the server's protocol
 * seen                           gives the metadata "seen" of the last response
 * listen socket|http             gives the port
 * answer ok|error|system TEXT    is what the server answers to its next two-way call
 * ran                            gives the calls that the server has run since
 * </pre>
 *
 * The client's metadata "trace" is "java". The server returns that of its client as "seen".
 */
@SuppressWarnings("deprecation") // The plain socket classes are the ones with no SASL.
public final class Rpc {
  private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
  private static final int TIMEOUT_MS = 20_000;

  private final Queue<String> answers = new ConcurrentLinkedQueue<>();
  private final List<String> ran = new ArrayList<>();
  private Protocol protocol;
  private GenericRequestor client;
  private String seen = "";

  public static void main(String[] args) throws IOException {
    // Avro 1.12.2 loads only the classes that it is told to trust, even its own handshake's.
    System.setProperty("org.apache.avro.SERIALIZABLE_PACKAGES", "org.apache.avro.ipc");
    Rpc rpc = new Rpc();
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line; (line = input.readLine()) != null; ) {
      String[] words = (line + " ").split(" ", 2);
      try {
        System.out.println(rpc.run(words[0], words[1].strip()));
      } catch (Exception failure) {
        System.out.println("failed " + failure.toString().replace('\n', ' '));
      }
    }
    System.exit(0);
  }

  private String run(String command, String argument) throws Exception {
    String[] words = argument.split(" ", 2);
    switch (command) {
      case "protocol":
        protocol = Protocol.parse(new File(argument));
        return HexFormat.of().formatHex(protocol.getMD5());
      case "connect":
        connect(words[0], Integer.parseInt(words[1]));
        return "ok";
      case "call":
        return call(protocol.getMessages().get(words[0]), words[1]);
      case "ping":
        return client.getRemote().getName();
      case "seen":
        return seen;
      case "listen":
        return String.valueOf(listen(argument, new Scripted(protocol)));
      case "answer":
        answers.add(argument);
        return "ok";
      case "ran":
        synchronized (ran) {
          String calls = String.join("; ", ran);
          ran.clear();
          return calls;
        }
      default:
        throw new IllegalArgumentException(command);
    }
  }

  private void connect(String transport, int port) throws IOException {
    if (client != null) {
      client.getTransceiver().close();
    }
    Transceiver transceiver;
    if (transport.equals("http")) {
      HttpTransceiver http = new HttpTransceiver(URI.create("http://127.0.0.1:" + port).toURL());
      http.setTimeout(TIMEOUT_MS);
      transceiver = http;
    } else if (transport.equals("frames")) {
      Socket socket = new Socket(LOOPBACK, port);
      socket.setSoTimeout(TIMEOUT_MS);
      transceiver =
          new FrameTransceiver("frames:" + port, socket.getInputStream(), socket.getOutputStream());
    } else {
      transceiver = new SocketTransceiver(new InetSocketAddress(LOOPBACK, port));
    }
    client = new GenericRequestor(protocol, transceiver);
    client.addRPCPlugin(
        new RPCPlugin() {
          @Override
          public void clientSendRequest(RPCContext context) {
            context.requestCallMeta().put("trace", UTF_8.encode("java"));
          }

          @Override
          public void clientReceiveResponse(RPCContext context) {
            ByteBuffer value = get(context.responseCallMeta(), "seen");
            seen = value == null ? "" : UTF_8.decode(value).toString();
          }
        });
  }

  private String call(Protocol.Message message, String json) throws Exception {
    try {
      Object response = client.request(message.getName(), parse(message.getRequest(), json));
      return "ok " + print(message.getResponse(), response);
    } catch (AvroRemoteException error) {
      return "error " + print(message.getErrors(), error.getValue());
    } catch (AvroRuntimeException error) {
      return "system " + error.getMessage();
    }
  }

  private static int listen(String transport, Responder responder) throws IOException {
    InetSocketAddress address = new InetSocketAddress(LOOPBACK, 0);
    if (transport.equals("socket")) {
      SocketServer server = new SocketServer(responder, address);
      server.start();
      return server.getPort();
    }
    HttpServer server = HttpServer.create(address, 0);
    server.createContext(
        "/",
        exchange -> {
          List<ByteBuffer> request = new ArrayList<>();
          DataInputStream in = new DataInputStream(exchange.getRequestBody());
          for (int length; (length = in.readInt()) != 0; ) {
            request.add(ByteBuffer.wrap(in.readNBytes(length)));
          }
          exchange.sendResponseHeaders(200, 0);
          try (DataOutputStream out = new DataOutputStream(exchange.getResponseBody())) {
            for (ByteBuffer buffer : responder.respond(request)) {
              if (buffer.hasRemaining()) {
                out.writeInt(buffer.remaining());
                out.write(buffer.array(), buffer.position(), buffer.remaining());
              }
            }
            out.writeInt(0);
          }
        });
    server.start();
    return server.getAddress().getPort();
  }

  private final class Scripted extends GenericResponder {
    Scripted(Protocol local) {
      super(local);
      addRPCPlugin(
          new RPCPlugin() {
            @Override
            public void serverReceiveRequest(RPCContext context) {
              ByteBuffer trace = get(context.requestCallMeta(), "trace");
              if (trace != null) {
                context.responseCallMeta().put("seen", trace);
              }
            }
          });
    }

    @Override
    public Object respond(Protocol.Message message, Object request) throws Exception {
      synchronized (ran) {
        ran.add(message.getName() + " " + print(message.getRequest(), request));
      }
      if (message.isOneWay()) {
        return null;
      }
      String[] answer = answers.remove().split(" ", 2);
      return switch (answer[0]) {
        case "ok" -> parse(message.getResponse(), answer[1]);
        case "error" -> throw new AvroRemoteException(parse(message.getErrors(), answer[1]));
        default -> throw new IllegalStateException(answer[1]);
      };
    }
  }

  /** The keys that Avro has read are not of the class that the map declares. */
  private static ByteBuffer get(Map<?, ByteBuffer> meta, String key) {
    return meta.entrySet().stream()
        .filter(entry -> entry.getKey().toString().equals(key))
        .map(Map.Entry::getValue)
        .findAny()
        .orElse(null);
  }

  private static Object parse(Schema schema, String json) throws IOException {
    return new GenericDatumReader<>(schema).read(null, DecoderFactory.get().jsonDecoder(schema, json));
  }

  private static String print(Schema schema, Object value) throws IOException {
    ByteArrayOutputStream json = new ByteArrayOutputStream();
    Encoder encoder = EncoderFactory.get().jsonEncoder(schema, json);
    new GenericDatumWriter<>(schema).write(value, encoder);
    encoder.flush();
    return json.toString(UTF_8);
  }
}
