import java.util.*;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.MRJobConfig;

class Oracle {
  static String answer(byte[][] q) throws Exception {
    new JobConf(false);
    var conf = new Configuration(false);
    switch (Main.text(q[0])) {
      case "names":
        var names = new TreeSet<String>();
        Configuration.addDefaultResource("hdfs-default.xml");
        new JobConf().forEach(property -> names.add(property.getKey()));
        for (Class<?> holder : List.of(MRJobConfig.class, JobConf.class)) {
          for (var field : holder.getFields()) {
            if (field.get(null) instanceof String) {
              names.add((String) field.get(null));
            }
          }
        }
        return String.join("\n", names);
      case "current":
        new org.apache.hadoop.hdfs.HdfsConfiguration(false);
        conf.set(Main.text(q[1]), "1");
        return conf.getRaw(Main.text(q[2]));
      case "int":
        conf.set("a", Main.text(q[1]));
        return Integer.toString(conf.getInt("a", 0));
      default:
        conf.set("a", Main.text(q[1]));
        conf.set("b", Main.text(q[2]));
        return conf.get("a");
    }
  }
}
