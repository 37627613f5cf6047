package history

import "fmt"

// maxDepth is how deeply values may nest. Hadoop's events reach 9.
const maxDepth = 32

// cursor is a place in a record's bytes. After its first error it stays at their end, so that a parser need only
// look for errors in its loops.
type cursor struct {
	b     []byte
	at    int
	depth int
	err   error
}

func (c *cursor) fail(err error) {
	if c.err == nil {
		c.err = err
	}
	c.at = len(c.b)
}

// damaged fails with a reason, or with errShort if the bytes have merely run out.
func (c *cursor) damaged(format string, args ...any) {
	if c.at >= len(c.b) {
		c.fail(errShort)
	} else {
		c.fail(fmt.Errorf("the record is damaged: "+format, args...))
	}
}

// peek returns 0 at the end.
func (c *cursor) peek() byte {
	if c.at < len(c.b) {
		return c.b[c.at]
	}
	return 0
}

func (c *cursor) accept(char byte) bool {
	if c.peek() != char {
		return false
	}
	c.at++
	return true
}

func (c *cursor) expect(char byte) {
	if !c.accept(char) {
		c.damaged("%q where %q belongs", c.peek(), char)
	}
}

func (c *cursor) skipSpace() {
	for c.at < len(c.b) && isSpace(c.b[c.at]) {
		c.at++
	}
}

func isSpace(char byte) bool { return char == ' ' || char == '\n' || char == '\r' || char == '\t' }

// descend enters a nested value. The caller lowers depth when it leaves.
func (c *cursor) descend() bool {
	if c.depth++; c.depth > maxDepth {
		c.damaged("values nest more than %d deep", maxDepth)
	}
	return c.err == nil
}

// matchCounters reads a set of counters if it has a known shape.
func (c *cursor) matchCounters(known *shapes, into *Counters) bool {
	n := known.match(c.b[c.at:], into)
	c.at += n
	return n > 0
}

// quoted reads up to the next quote that has no backslash before it, and returns the bytes as they are.
func (c *cursor) quoted() (raw []byte, escaped bool) {
	for i := c.at; i < len(c.b); i++ {
		switch c.b[i] {
		case '\\':
			escaped = true
			i++
		case '"':
			raw, c.at = c.b[c.at:i], i+1
			return raw, escaped
		}
	}
	c.fail(errShort)
	return nil, false
}
