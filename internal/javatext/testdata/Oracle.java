import org.apache.hadoop.io.Text;

class Oracle {
  static String answer(byte[][] q) {
    String argument = new Text(q[1]).toString();
    switch (Main.text(q[0])) {
      case "double": return Double.toString(Double.longBitsToDouble(Long.parseUnsignedLong(argument)));
      case "float": return Float.toString(Float.intBitsToFloat(Integer.parseUnsignedInt(argument)));
      case "parseDouble": return Long.toUnsignedString(Double.doubleToLongBits(Double.parseDouble(argument)));
      case "parseLong": return Long.toString(Long.parseLong(argument));
      case "compare": return Integer.toString(Integer.signum(argument.compareTo(Main.text(q[2]))));
      default: return argument;
    }
  }
}
