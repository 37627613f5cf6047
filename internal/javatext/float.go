package javatext

import (
	"bytes"
	"math"
	"math/big"
	"math/bits"
	"strconv"
)

// AppendDouble appends Double.toString of Java 8 to 18, on which Hadoop runs. Those often print more digits than needed.
func AppendDouble(dst []byte, f float64) []byte { return appendFloat(dst, f, double) }

// Float is Float.toString in the same Javas.
func Float(f float32) string { return string(appendFloat(nil, float64(f), single)) }

type format struct {
	size, precision, minExponent int
	// safeDigits is how many decimal digits always survive a trip through the format.
	safeDigits int
}

var single, double = format{32, 24, -149, 6}, format{64, 53, -1074, 15}

func appendFloat(dst []byte, f float64, format format) []byte {
	if math.IsNaN(f) {
		return append(dst, "NaN"...)
	}
	if math.Signbit(f) {
		dst, f = append(dst, '-'), -f
	}
	if math.IsInf(f, 0) {
		return append(dst, "Infinity"...)
	}
	if f < 1e7 && f == math.Trunc(f) {
		return append(strconv.AppendInt(dst, int64(f), 10), ".0"...)
	}
	if f >= 1e-3 && f < 1e7 {
		if text := strconv.AppendFloat(dst, f, 'f', -1, format.size); len(text)-len(dst) <= format.safeDigits+len(".") {
			return text
		}
	}
	n, scale := decimal(f, format)
	var buffer [20]byte
	digits := strconv.AppendUint(buffer[:0], n, 10)
	exponent := len(digits) - 1 + scale
	digits = bytes.TrimRight(digits, "0")
	if exponent < 0 && exponent >= -3 {
		return append(append(dst, "0.00"[:1-exponent]...), digits...)
	}
	whole, scientific := 1, exponent < 0 || exponent >= 7
	if !scientific {
		whole += exponent
	}
	for len(digits) <= whole {
		digits = append(digits, '0')
	}
	dst = append(append(append(dst, digits[:whole]...), '.'), digits[whole:]...)
	if scientific {
		dst = strconv.AppendInt(append(dst, 'E'), int64(exponent), 10)
	}
	return dst
}

// decimal returns the digits that Java picks for a positive f, which is about n * 10^scale.
func decimal(f float64, format format) (n uint64, scale int) {
	fraction, exponent := math.Frexp(f)
	// margin is the power of two that is half the distance to f's neighbours.
	margin := max(exponent-format.precision, format.minExponent) - 1
	if f == math.Trunc(f) && exponent <= 63 {
		// A whole number is printed in full, but for digits that lie well within the margin.
		unit := uint64(1)
		for ; margin > 1 && unit*10 <= 1<<(margin-1); unit *= 10 {
			scale++
		}
		return (uint64(f) + unit/2) / unit, scale
	}

	// Otherwise digits are taken from rest/unit until they name a number within the margin, by Steele and White's method.
	// The first digit's place comes from a tangent to the logarithm, so it may be one too high.
	place := int(math.Floor(float64((2*fraction-1.5)*0.289529654) + 0.176091259 + float64(float64(exponent-1)*0.301029995663981)))
	mantissa := uint64(math.Ldexp(fraction, 53))
	mantissa >>= bits.TrailingZeros64(mantissa)
	if mantissa == 1 {
		margin--
	}
	lowBit := exponent - bits.Len64(mantissa)
	shift := -min(margin, place)
	restFives, unitFives := powerOfFive(max(-place, 0)), powerOfFive(max(place, 0))
	rest, unit, slack := new(big.Int).SetUint64(mantissa), new(big.Int), new(big.Int)
	rest.Lsh(rest.Mul(rest, restFives), uint(lowBit+shift))
	unit.Lsh(unitFives, uint(place+shift))
	slack.Lsh(restFives, uint(margin+shift))

	// Where it expects them to fit, Java works in 32 or 64 bits, and its sums overflow.
	ten := big.NewInt(10)
	tenUnits := new(big.Int).Mul(unit, ten)
	restBits := exponent + shift
	if place < 0 {
		restBits += restFives.BitLen()
	}
	width := (max(restBits, tenUnits.BitLen())/32 + 1) * 32
	wrap := func(x *big.Int) *big.Int {
		if unused := 64 - width; unused >= 0 {
			x.SetInt64(int64(x.Uint64()) << unused >> unused)
		}
		return x
	}

	var digit, sum big.Int
	for first := true; ; first, place = false, place-1 {
		digit.QuoRem(rest, unit, rest)
		n = n*10 + digit.Uint64()
		rest.Mul(rest, ten)
		overflowed := wrap(slack.Mul(slack, ten)).Sign() <= 0
		canStop, canRoundUp := true, true
		if !overflowed || first {
			reach := wrap(sum.Add(rest, slack)).Cmp(tenUnits)
			canStop, canRoundUp = rest.Cmp(slack) < 0, reach > 0 || reach == 0 && width > 64
		}
		if first {
			// Scientific notation takes two digits at least.
			leading := place
			if n == 0 && !canRoundUp {
				leading--
			}
			if leading < -3 || leading >= 8 {
				continue
			}
		}
		if canRoundUp {
			if half := sum.Lsh(rest, 1).Cmp(tenUnits); !canStop || half > 0 || half == 0 && n%2 == 1 {
				n++
			}
		}
		if canStop || canRoundUp {
			return n, place
		}
	}
}

func powerOfFive(exponent int) *big.Int {
	n := big.NewInt(5)
	return n.Exp(n, big.NewInt(int64(exponent)), nil)
}
