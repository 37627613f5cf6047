import java.io.*;
import java.nio.file.Files;
import java.util.*;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.*;
import org.apache.hadoop.io.*;
import org.apache.hadoop.io.SequenceFile.CompressionType;
import org.apache.hadoop.io.compress.*;
import org.apache.hadoop.mapred.*;
import org.apache.hadoop.util.*;

/**
 * Answers all of hadoop_test.go's questions in one JVM. In the working folder it writes samples to written/ and
 * split/. Then for each file in written/ and given/ it leaves what fs -text prints in NAME.txt, unless that fails,
 * and for each file in split/ it leaves a line "start end records" for each split in NAME.txt.
 */
public class Oracle {
  static final JobConf conf = new JobConf();

  public static void main(String[] args) throws Exception {
    conf.set("fs.defaultFS", "file:///");
    conf.set("fs.file.impl", RawLocalFileSystem.class.getName());
    conf.setInt("io.seqfile.compress.blocksize", 300);
    writeCodecs();
    writeClasses();
    for (String folder : List.of("written", "given")) {
      for (File file : new File(folder).listFiles()) show(file);
    }
    for (File file : new File("split").listFiles()) split(file);
  }

  static CompressionCodec codec(String name) {
    return new CompressionCodecFactory(conf).getCodecByName(name);
  }

  static void compress(String path, CompressionCodec codec, String text) throws IOException {
    try (OutputStream out = codec.createOutputStream(new FileOutputStream(path + codec.getDefaultExtension()))) {
      out.write(text.getBytes());
    }
  }

  static SequenceFile.Writer create(String path, Object key, Object value, CompressionType type, String codec)
      throws IOException {
    SequenceFile.Metadata metadata = new SequenceFile.Metadata();
    metadata.set(new Text("made by"), new Text("Hadoop"));
    return SequenceFile.createWriter(conf, SequenceFile.Writer.file(new Path(path)),
        SequenceFile.Writer.keyClass(key.getClass()), SequenceFile.Writer.valueClass(value.getClass()),
        SequenceFile.Writer.compression(type, codec(codec)), SequenceFile.Writer.metadata(metadata),
        SequenceFile.Writer.syncInterval(200));
  }

  static void writeRecords(String path, CompressionType type, String codec) throws IOException {
    try (SequenceFile.Writer out = create(path, new Text(), new Text(), type, codec)) {
      for (int i = 0; i < 16; i++) out.append(new Text("key " + i), new Text("value ".repeat(i * i % 23)));
    }
  }

  static void writeCodecs() throws IOException {
    for (String name : List.of("gzip", "bzip2", "default", "snappy", "lz4")) {
      CompressionCodec codec = codec(name);
      compress("written/empty", codec, "");
      // One large write makes a block of several chunks, and so much repetition a randomised bzip2 block.
      compress("written/repeats", codec, "to be or not\n".repeat(30000));
      writeRecords("written/record-" + name + ".seq", CompressionType.RECORD, name);
      writeRecords("written/block-" + name + ".seq", CompressionType.BLOCK, name);
    }
    for (CompressionType type : CompressionType.values()) writeRecords("split/" + type + ".seq", type, "default");
  }

  static void writePairs(String name, Writable... fields) throws IOException {
    try (SequenceFile.Writer out = create("written/" + name + ".seq", fields[0], fields[1], CompressionType.NONE, "default")) {
      for (int i = 0; i < fields.length; i += 2) out.append(fields[i], fields[i + 1]);
    }
  }

  static void writeClasses() throws IOException {
    writePairs("long-int", new LongWritable(Long.MIN_VALUE), new IntWritable(-1),
        new LongWritable(1L << 40), new IntWritable(Integer.MAX_VALUE));
    writePairs("short-byte", new ShortWritable((short) -300), new ByteWritable((byte) -128),
        new ShortWritable((short) 300), new ByteWritable((byte) 127));
    writePairs("vlong-vint", new VLongWritable(Long.MIN_VALUE), new VIntWritable(-112),
        new VLongWritable(Long.MAX_VALUE), new VIntWritable(-113), new VLongWritable(127), new VIntWritable(128));
    writePairs("double-float", new DoubleWritable(1e7), new FloatWritable(0.1f),
        new DoubleWritable(-0.0), new FloatWritable(Float.NaN), new DoubleWritable(0.00012), new FloatWritable(3));
    writePairs("null-boolean", NullWritable.get(), new BooleanWritable(true), NullWritable.get(), new BooleanWritable(false));
    byte[] odd = {'a', (byte) 0xff, (byte) 0xe2, (byte) 0x82, '\t', (byte) 0xed, (byte) 0xa0, (byte) 0x80, 0};
    writePairs("bytes-text", new BytesWritable(odd), new Text(odd), new BytesWritable(), new Text());
  }

  static void show(File file) throws Exception {
    ByteArrayOutputStream text = new ByteArrayOutputStream();
    System.setOut(new PrintStream(text));
    if (ToolRunner.run(new FsShell(new Configuration(conf)), new String[] {"-text", file.getPath()}) == 0) {
      Files.write(new File(file + ".txt").toPath(), text.toByteArray());
    }
  }

  /** Cuts a SequenceFile at every byte, and a bzip2 file at the offsets listed in cuts/NAME. */
  static void split(File file) throws IOException {
    boolean lines = file.getName().endsWith(".bz2");
    List<Long> cuts = new ArrayList<>();
    if (lines) {
      for (String cut : Files.readAllLines(new File("cuts", file.getName()).toPath())) cuts.add(Long.valueOf(cut));
    } else {
      for (long cut = 1; cut < file.length(); cut++) cuts.add(cut);
    }
    try (PrintStream out = new PrintStream(file + ".txt")) {
      for (long cut : cuts) {
        for (long[] range : new long[][] {{0, cut}, {cut, file.length()}, {cut, cut + 1}}) {
          FileSplit split = new FileSplit(new Path(file.getPath()), range[0], range[1] - range[0], new String[0]);
          int records = lines ? count(new LineRecordReader(conf, split)) : count(new SequenceFileAsTextRecordReader(conf, split));
          out.println(range[0] + " " + range[1] + " " + records);
        }
      }
    }
  }

  static <K, V> int count(RecordReader<K, V> reader) throws IOException {
    try (reader) {
      K key = reader.createKey();
      V value = reader.createValue();
      int records = 0;
      while (reader.next(key, value)) records++;
      return records;
    }
  }
}
