import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Loads the folder of logs in Spark, and prints each record as a line. */
public final class Fleet {
  public static void main(String[] args) throws Exception {
    SparkSession spark = SparkSession.builder()
        .master("local[4]")
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.driver.bindAddress", "127.0.0.1")
        .config("spark.ui.enabled", false)
        .getOrCreate();
    try {
      Dataset<Row> logs = spark.read().format("avro")
          .option("avroSchema", Files.readString(Path.of("env.avsc")))
          .load("logs/*/*.avro");
      if (logs.where("_metadata.file_block_start > 0").isEmpty()) {
        throw new AssertionError("no file was split");
      }
      var rows = logs.selectExpr("device", "unix_millis(t)", "temp", "co2_ppm", "humidity",
          "pressure", "battery_mv", "status").collectAsList();
      System.out.println(rows.stream().map(row -> row.mkString(",")).collect(Collectors.joining("\n")));
    } finally {
      spark.stop();
    }
  }
}
