package javatext

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"kozo/internal/javatext/javatest"
)

func TestDouble(t *testing.T) {
	for want, f := range map[string]float64{
		"0.0": 0, "-0.0": math.Copysign(0, -1), "3.0": 3, "-2.5": -2.5, "0.001": 0.001, "1.0E-4": 0.0001,
		"9999999.0": 9999999, "1.0E7": 1e7, "1.23456789E8": 123456789, "1.0E100": 1e100, "4.9E-324": 5e-324,
		"1.7976931348623157E308": math.MaxFloat64, "NaN": math.NaN(), "-Infinity": math.Inf(-1),
	} {
		if got := doubleText(f); got != want {
			t.Errorf("Double(%g) = %s, want %s", f, got, want)
		}
	}
	for want, f := range map[string]float32{"0.1": 0.1, "0.001": 0.001, "1.0E10": 1e10, "1.4E-45": 1e-45, "3.4028235E38": math.MaxFloat32} {
		if got := Float(f); got != want {
			t.Errorf("Float(%g) = %s, want %s", f, got, want)
		}
	}
}

func TestPrintedNumbersReadBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		f := randomDouble(random)
		if got, ok := ParseDouble([]byte(doubleText(f))); !ok || got != f && !math.IsNaN(f) {
			t.Fatalf("%g is printed as %s, which reads as %g, %t", f, doubleText(f), got, ok)
		}
	}
}

func TestParse(t *testing.T) {
	for text, want := range map[string]float64{"\t1.5\t": 1.5, "2d": 2, "1e3F": 1000, "+.5": 0.5, "0x1p4": 16, "1e999": math.Inf(1)} {
		if got, ok := ParseDouble([]byte(text)); !ok || got != want {
			t.Errorf("ParseDouble(%q) = %g, %t, want %g", text, got, ok, want)
		}
	}
	for _, text := range []string{"", "-", "inf", "nan", "1_0", "1,5", "0x10", "d"} {
		if got, ok := ParseDouble([]byte(text)); ok {
			t.Errorf("ParseDouble(%q) = %g, want a refusal", text, got)
		}
	}
	for text, valid := range map[string]bool{"+12": true, "١٢": true, "\t12": false, "12.0": false, "": false, "9223372036854775808": false} {
		if got, ok := ParseLong([]byte(text)); ok != valid || ok && got != 12 {
			t.Errorf("ParseLong(%q) = %d, %t", text, got, ok)
		}
	}
}

func TestRepair(t *testing.T) {
	for text, want := range map[string]string{
		"é": "é", "a\xff": "a\ufffd", "\x80\x80": "\ufffd\ufffd", "\xe6\x97x": "\ufffdx", "\xed\xa0\x80": "\ufffd", "\xf0\x9f\x98": "\ufffd",
	} {
		if got := Repair(nil, []byte(text)); string(got) != want {
			t.Errorf("Repair(%q) = %q, want %q", text, got, want)
		}
	}
}

func randomDouble(random *rand.Rand) float64 {
	switch random.IntN(5) {
	case 0:
		return math.Float64frombits(random.Uint64())
	case 1:
		return math.Ldexp(1, random.IntN(2098)-1074)
	case 2:
		return float64(random.IntN(1000)) * math.Pow10(random.IntN(60)-25)
	case 3:
		return float64(random.Int64() >> random.IntN(50))
	}
	return random.NormFloat64() * math.Pow10(random.IntN(40)-12)
}

func TestAgainstJava(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	pick := func(parts ...string) (text string) {
		for range random.IntN(6) {
			text += parts[random.IntN(len(parts))]
		}
		return text
	}
	var questions [][]string
	var ours []string
	ask := func(answer string, ok bool, question ...string) {
		if !ok {
			answer = javatest.Thrown
		}
		questions, ours = append(questions, question), append(ours, answer)
	}
	for range 20000 {
		f := randomDouble(random)
		ask(doubleText(f), true, "double", fmt.Sprint(math.Float64bits(f)))
		ask(Float(float32(f)), true, "float", fmt.Sprint(math.Float32bits(float32(f))))

		text := pick("1", "25", "0", "-", "+", ".", "e", "E", "f", "d", " ", "0x", "p", "_", "Infinity", "٣", "99999999999")
		f, ok := ParseDouble([]byte(text))
		ask(fmt.Sprint(math.Float64bits(f)), ok, "parseDouble", text)
		n, ok := ParseLong([]byte(text))
		ask(fmt.Sprint(n), ok, "parseLong", text)

		text = pick("a", "\x80", "\x8f", "\x90", "\xa0", "\xbf", "\xc0", "\xc3", "\xe0", "\xe6", "\xed", "\xef", "\xf0", "\xf4", "\xf5")
		ask(string(Repair(nil, []byte(text))), true, "repair", text)
		a, b := pick("a", "é", "\ud7ff", "\uffee", "😀"), pick("a", "é", "\ue000", "\uffee", "😀")
		ask(strconv.Itoa(Compare(a, b)), true, "compare", a, b)
	}
	wrong := map[string]int{}
	for i, want := range javatest.Ask(t, questions) {
		if kind := questions[i][0]; ours[i] != want {
			if wrong[kind]++; wrong[kind] <= 8 {
				t.Errorf("%q: got %q, Java says %q", questions[i], ours[i], want)
			}
		}
	}
	if len(wrong) > 0 {
		t.Errorf("differences: %v", wrong)
	}
}

func doubleText(f float64) string { return string(AppendDouble(nil, f)) }
