package avrolet;

import java.io.File;
import java.io.OutputStream;
import java.io.PrintStream;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.concurrent.Callable;
import org.apache.avro.file.DataFileReader;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.tool.DataFileReadTool;

/** Prints, for one file, the CPU seconds that warm Java takes to read it and to print it as JSON. */
public final class ReadBench {
  public static void main(String[] args) throws Exception {
    var nowhere = new PrintStream(OutputStream.nullOutputStream());
    double read = best(() -> read(new File(args[0])));
    double json = best(() -> new DataFileReadTool().run(System.in, nowhere, System.err, List.of(args)));
    System.out.println(read + " " + json);
  }

  private static Object read(File path) throws Exception {
    Object record = null;
    try (var file = new DataFileReader<>(path, new GenericDatumReader<>())) {
      while (file.hasNext()) {
        record = file.next(record);
      }
    }
    return record;
  }

  /** The first runs warm the compiler up. */
  private static double best(Callable<?> job) throws Exception {
    var clock = ManagementFactory.getThreadMXBean();
    long best = Long.MAX_VALUE;
    for (int run = 0; run < 5; run++) {
      long start = clock.getCurrentThreadCpuTime();
      job.call();
      best = Math.min(best, clock.getCurrentThreadCpuTime() - start);
    }
    return best / 1e9;
  }
}
