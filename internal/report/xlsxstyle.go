package report

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

// style is how a cell looks. The zero style is plain.
type style struct {
	// fill and ink are RRGGBB, or 0 for none and black.
	fill, ink uint32
	size      uint8
	bold      bool
	wrap      bool
	left      bool
	// gap parts the cell from the one on its left. rule and underline draw a fine line above and a heavy one below.
	gap, rule, underline bool

	format numberFormat
	// quoted keeps text from becoming a formula when its cell is edited.
	quoted bool
}

type numberFormat uint8

// Numbers from 164 are the workbook's own formats.
const (
	wholeFormat   numberFormat = 3
	secondsFormat numberFormat = 164
	timeFormat    numberFormat = 165
)

// styleTable numbers styles as they are first used.
type styleTable struct {
	list []style
	ids  map[style]string
}

func (t *styleTable) id(s style) string {
	id, ok := t.ids[s]
	if !ok {
		if t.ids == nil {
			t.ids = map[style]string{}
		}
		id = strconv.Itoa(len(t.list))
		t.list, t.ids[s] = append(t.list, s), id
	}
	return id
}

// xml gives each style a font, a fill and a border of its own. The format reserves the first two fills.
func (t *styleTable) xml() string {
	when := func(condition bool, text string) string {
		if condition {
			return text
		}
		return ""
	}
	side := func(name string, drawn bool, weight, colour string) string {
		return cmp.Or(when(drawn, `<`+name+` style="`+weight+`"><color rgb="FF`+colour+`"/></`+name+`>`), `<`+name+`/>`)
	}
	var fonts, fills, borders, cells strings.Builder
	filled := 0
	for i, s := range t.list {
		fmt.Fprintf(&fonts, `<font>%s<sz val="%d"/><color rgb="FF%06X"/><name val="Arial"/></font>`, when(s.bold, `<b/>`), cmp.Or(s.size, 10), s.ink)
		fill := 0
		if s.fill != 0 {
			fmt.Fprintf(&fills, `<fill><patternFill patternType="solid"><fgColor rgb="FF%06X"/></patternFill></fill>`, s.fill)
			fill, filled = 2+filled, filled+1
		}
		fmt.Fprintf(&borders, `<border>%s<right/>%s%s<diagonal/></border>`, side("left", s.gap, "thin", "FFFFFF"),
			side("top", s.rule, "thin", "C9CED6"), side("bottom", s.underline, "thick", "000000"))
		fmt.Fprintf(&cells, `<xf numFmtId="%d" fontId="%d" fillId="%d" borderId="%[2]d" xfId="0"%[4]s applyNumberFormat="1" applyFont="1" `+
			`applyFill="1" applyBorder="1" applyAlignment="1"><alignment vertical="center"%s%s/></xf>`,
			s.format, i, fill, when(s.quoted, ` quotePrefix="1"`), when(s.left, ` horizontal="left"`), when(s.wrap, ` wrapText="1"`))
	}
	return fmt.Sprintf(`<styleSheet xmlns="%s"><numFmts count="2"><numFmt numFmtId="%d" formatCode="#,##0.000&quot; s&quot;"/>`+
		`<numFmt numFmtId="%d" formatCode="yyyy\-mm\-dd\ hh:mm:ss.000"/></numFmts><fonts count="%d">%s</fonts>`+
		`<fills count="%d"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill>%s</fills>`+
		`<borders count="%[4]d">%[8]s</borders><cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>`+
		`<cellXfs count="%[4]d">%[9]s</cellXfs><cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`,
		spreadsheetNS, secondsFormat, timeFormat, len(t.list), &fonts, 2+filled, &fills, &borders, &cells)
}
