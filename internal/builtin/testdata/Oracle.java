import java.util.*;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapred.*;
import org.apache.hadoop.mapred.lib.FieldSelectionMapReduce;
import org.apache.hadoop.mapred.lib.aggregate.*;

class Oracle {
  static final JobConf conf = new JobConf(false);

  /** The question is a verb, a spec, a separator, a key and its values. */
  static String answer(byte[][] q) throws Exception {
    var printed = new StringBuilder();
    OutputCollector<Text, Text> out = (key, value) -> {
      if (key == null) {
        key = value;
        value = null;
      }
      if (key != null) {
        printed.append(key).append('=').append(value == null ? "" : value).append('\n');
      }
    };
    Text key = new Text(q[3]);
    Iterator<Text> values = Arrays.stream(q).skip(4).map(Text::new).iterator();
    String verb = Main.text(q[0]);
    if (verb.equals("aggregate")) {
      new ValueAggregatorReducer<Text, Text>().reduce(key, values, out, null);
    } else if (verb.equals("combine")) {
      new ValueAggregatorCombiner<Text, Text>().reduce(key, values, out, null);
    } else {
      conf.set("mapreduce.fieldsel.map.output.key.value.fields.spec", Main.text(q[1]));
      conf.set("mapreduce.fieldsel.reduce.output.key.value.fields.spec", Main.text(q[1]));
      conf.set("mapreduce.fieldsel.data.field.separator", Main.text(q[2]));
      conf.setInputFormat(verb.equals("map") ? TextInputFormat.class : SequenceFileInputFormat.class);
      var selection = new FieldSelectionMapReduce<Text, Text>();
      selection.configure(conf);
      if (verb.equals("reduce")) {
        selection.reduce(key, values, out, null);
      }
      while (values.hasNext()) {
        selection.map(key, values.next(), out, null);
      }
    }
    return printed.toString();
  }
}
