import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.*;
import org.apache.hadoop.mapreduce.lib.partition.*;

class Oracle {
  static final Configuration conf = new Configuration(false);

  static byte[] serialize(byte[] key) throws Exception {
    var bytes = new java.io.ByteArrayOutputStream();
    new Text(key).write(new java.io.DataOutputStream(bytes));
    return bytes.toByteArray();
  }

  /** The question is a verb, the options, the separator and two keys. */
  static String answer(byte[][] q) throws Exception {
    conf.set("mapreduce.partition.keycomparator.options", Main.text(q[1]));
    conf.set("mapreduce.partition.keypartitioner.options", Main.text(q[1]));
    conf.set("mapreduce.map.output.key.field.separator", Main.text(q[2]));
    if (Main.text(q[0]).equals("partition")) {
      var partitioner = new KeyFieldBasedPartitioner<Text, Text>();
      partitioner.setConf(conf);
      return partitioner.getPartition(new Text(q[3]), null, 99991) + " "
          + new HashPartitioner<Text, Text>().getPartition(new Text(q[4]), null, 99991);
    }
    var comparator = new KeyFieldBasedComparator<Text, Text>();
    comparator.setConf(conf);
    byte[] a = serialize(q[3]), b = serialize(q[4]);
    int forward = Integer.signum(comparator.compare(a, 0, a.length, b, 0, b.length));
    int backward = Integer.signum(comparator.compare(b, 0, b.length, a, 0, a.length));
    return forward == -backward ? Integer.toString(forward) : "no order";
  }
}
