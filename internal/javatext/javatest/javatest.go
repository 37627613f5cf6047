// Package javatest lets a test put questions to real Hadoop's classes, all in one JVM.
package javatest

import (
	_ "embed"
	"encoding/hex"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"kozo/internal/testenv"
)

// Thrown is the answer to a question that ended in an exception.
const Thrown = "thrown"

//go:embed Main.java
var mainClass string

// Ask returns, for each question, what the file testdata/Oracle.java makes of it. That file has a class Oracle with the
// method static String answer(byte[][] question).
func Ask(tb testing.TB, questions [][]string) []string {
	tb.Helper()
	hadoop := testenv.Hadoop(tb)
	oracle, err := os.ReadFile(filepath.Join("testdata", "Oracle.java"))
	if err != nil {
		tb.Fatal(err)
	}
	// Java runs the first class of a source file, and wants the imports before it.
	source := strings.Replace(string(oracle), "class Oracle", mainClass+"\nclass Oracle", 1)
	program := filepath.Join(tb.TempDir(), "Main.java")
	if err := os.WriteFile(program, []byte(source), 0o600); err != nil {
		tb.Fatal(err)
	}
	var input, stderr strings.Builder
	for _, question := range questions {
		for _, part := range question {
			input.WriteString("x" + hex.EncodeToString([]byte(part)) + " ")
		}
		input.WriteByte('\n')
	}
	java := exec.CommandContext(tb.Context(), "java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC",
		"-cp", filepath.Join(hadoop, "lib", "*")+":"+filepath.Join(hadoop, "hadoop-streaming.jar"), program)
	java.Stdin, java.Stderr = strings.NewReader(input.String()), &stderr
	output, err := java.Output()
	answers := strings.Fields(string(output))
	if err != nil || len(answers) != len(questions) {
		tb.Fatalf("java gave %d answers to %d questions: %v\n%s", len(answers), len(questions), err, &stderr)
	}
	for i, answer := range answers {
		text, err := hex.DecodeString(answer[1:])
		if err != nil {
			tb.Fatal(err)
		}
		answers[i] = string(text)
	}
	return answers
}
