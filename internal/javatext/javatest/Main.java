/** Reads a question from each line, as words in hexadecimal behind an x, and prints each answer in the same form. */
class Main {
  static String text(byte[] bytes) {
    return new String(bytes, java.nio.charset.StandardCharsets.UTF_8);
  }

  public static void main(String[] args) throws Exception {
    var in = new java.io.BufferedReader(new java.io.InputStreamReader(System.in));
    var out = new StringBuilder();
    for (String line; (line = in.readLine()) != null; ) {
      String[] words = line.split(" ");
      byte[][] question = new byte[words.length][];
      for (int i = 0; i < words.length; i++) {
        question[i] = org.apache.commons.codec.binary.Hex.decodeHex(words[i].substring(1));
      }
      String answer;
      try {
        answer = Oracle.answer(question);
      } catch (Exception e) {
        answer = "thrown";
      }
      out.append('x').append(org.apache.commons.codec.binary.Hex.encodeHex(answer.getBytes("UTF-8"))).append('\n');
    }
    System.out.print(out);
  }
}
