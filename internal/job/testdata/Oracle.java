import java.lang.reflect.Method;
import org.apache.hadoop.mapred.FileInputFormat;
import org.apache.hadoop.streaming.PipeMapRed;

class Oracle {
  static String answer(byte[][] q) throws Exception {
    Method split = Main.text(q[0]).equals("command")
        ? PipeMapRed.class.getDeclaredMethod("splitArgs", String.class)
        : FileInputFormat.class.getDeclaredMethod("getPathStrings", String.class);
    split.setAccessible(true);
    return String.join("\n", (String[]) split.invoke(null, Main.text(q[1])));
  }
}
