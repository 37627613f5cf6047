import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.PrintStream;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Arrays;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.SequenceFile;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.io.compress.CompressionCodecFactory;
import org.apache.hadoop.streaming.StreamJob;
import org.apache.hadoop.util.ToolRunner;
import org.apache.log4j.FileAppender;
import org.apache.log4j.Logger;
import org.apache.log4j.PatternLayout;

/**
 * Lends one JVM of real Hadoop to many jobs. Each line of input is a request of URL-encoded words:
 * a log file, a verb and its arguments. Each line of output is a request's exit status.
 */
public final class Driver {
  /** Stands between a key and its value in the plain form of a SequenceFile. */
  private static final char KEY_END = 0x1f;

  private static final Configuration CONF = new Configuration();
  private static final CompressionCodecFactory CODECS = new CompressionCodecFactory(CONF);

  private Driver() {}

  public static void main(String[] unused) throws IOException {
    PrintStream answers = System.out;
    System.setOut(System.err);
    BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String request = requests.readLine(); request != null; request = requests.readLine()) {
      String[] words = Arrays.stream(request.split(" ", -1))
          .map(word -> URLDecoder.decode(word, StandardCharsets.UTF_8)).toArray(String[]::new);
      Logger log = Logger.getRootLogger();
      log.removeAllAppenders();
      log.addAppender(new FileAppender(new PatternLayout("%p %m%n"), words[0], false));
      int status = 1;
      try {
        status = serve(words[1], Arrays.copyOfRange(words, 2, words.length));
      } catch (Exception e) {
        log.error("uncaught", e);
      }
      FileSystem.closeAll(); // a cached one would keep this job's block size
      answers.println(status);
    }
    System.exit(0);
  }

  private static int serve(String verb, String[] args) throws Exception {
    switch (verb) {
      case "job" -> {
        return ToolRunner.run(new StreamJob(), args);
      }
      case "compress" -> compress(args[0], args[1]);
      case "sequence" -> sequence(args[0], args[1], args[2], args[3]);
      case "decompress" -> decompress(args[0], args[1]);
      case "unsequence" -> unsequence(args[0], args[1]);
      default -> throw new IllegalArgumentException(verb);
    }
    return 0;
  }

  private static void compress(String from, String to) throws IOException {
    try (OutputStream out = CODECS.getCodec(new Path(to)).createOutputStream(Files.newOutputStream(Paths.get(to)))) {
      Files.copy(Paths.get(from), out);
    }
  }

  private static void decompress(String from, String to) throws IOException {
    try (InputStream in = CODECS.getCodec(new Path(from)).createInputStream(Files.newInputStream(Paths.get(from)))) {
      Files.write(Paths.get(to), in.readAllBytes());
    }
  }

  /** Makes a record of each line, cut at its first tab, with frequent sync markers so that the file can be split. */
  private static void sequence(String from, String to, String type, String codec) throws IOException {
    Configuration conf = new Configuration(CONF);
    conf.setInt("io.seqfile.compress.blocksize", 1000);
    try (SequenceFile.Writer writer = SequenceFile.createWriter(conf,
        SequenceFile.Writer.file(new Path(to)), SequenceFile.Writer.syncInterval(500),
        SequenceFile.Writer.keyClass(Text.class), SequenceFile.Writer.valueClass(Text.class),
        SequenceFile.Writer.compression(SequenceFile.CompressionType.valueOf(type), CODECS.getCodecByName(codec)))) {
      for (String line : Files.readAllLines(Paths.get(from), StandardCharsets.ISO_8859_1)) {
        String[] fields = line.split("\t", 2);
        writer.append(text(fields[0]), text(fields.length > 1 ? fields[1] : ""));
      }
    }
  }

  private static Text text(String bytes) {
    return new Text(bytes.getBytes(StandardCharsets.ISO_8859_1));
  }

  /** Writes a line for the header and one for each record. */
  private static void unsequence(String from, String to) throws IOException {
    try (SequenceFile.Reader reader = new SequenceFile.Reader(CONF, SequenceFile.Reader.file(new Path(from)));
        PrintStream out = new PrintStream(to, StandardCharsets.UTF_8)) {
      CompressionCodec codec = reader.getCompressionCodec();
      out.printf("%s %s %s %s%n", reader.getKeyClassName(), reader.getValueClassName(), reader.getCompressionType(),
          codec == null ? "" : codec.getClass().getName());
      for (Text key = new Text(), value = new Text(); reader.next(key, value); ) {
        out.write(key.getBytes(), 0, key.getLength());
        out.write(KEY_END);
        out.write(value.getBytes(), 0, value.getLength());
        out.write('\n');
      }
    }
  }
}
