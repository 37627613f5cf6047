package report

import (
	"archive/zip"
	"bufio"
	"compress/flate"
	"encoding/xml"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"
)

// Excel's limits.
const (
	sheetRows      = 1 << 20
	cellCharacters = 32767
	exactNumbers   = 1e15
)

const (
	xmlHeader      = `<?xml version="1.0" encoding="UTF-8" standalone="yes"?>` + "\n"
	spreadsheetNS  = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
	relationshipNS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
	packageNS      = "http://schemas.openxmlformats.org/package/2006/"
)

// book streams a workbook, row by row. It is written here because a full library costs every start of the program
// milliseconds of initialisation. It writes no formulas, so text stays text.
type book struct {
	zip      *zip.Writer
	out      *bufio.Writer
	err      error
	styles   styleTable
	mostRows int

	names  []string
	ranges strings.Builder
	sheet  sheet
	// pages counts the sheets that the current one has filled. row and column are where the next cell goes, from 1 and 0.
	pages, row, column int
}

// sheet describes a sheet, and those that continue it when it is full.
type sheet struct {
	name   string
	widths []float64
	// header, if set, writes the cells of a first row that is frozen and filterable.
	header                        func()
	frozenColumns, printedColumns int
}

func newBook(w io.Writer, mostRows int) *book {
	b := &book{zip: zip.NewWriter(w), out: bufio.NewWriterSize(io.Discard, 1<<16), mostRows: mostRows}
	b.zip.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, 2) })
	b.styles.id(style{})
	return b
}

func (b *book) part(name string) {
	if b.flush(); b.err == nil {
		var w io.Writer
		if w, b.err = b.zip.Create(name); b.err == nil {
			b.out.Reset(w)
		}
	}
	b.write(xmlHeader)
}

func (b *book) flush() {
	if b.err == nil {
		b.err = b.out.Flush()
	}
}

func (b *book) write(texts ...string) {
	for _, text := range texts {
		_, _ = b.out.WriteString(text) // flush reports it.
	}
}

func (b *book) beginSheet(s sheet) {
	b.sheet, b.pages = s, 0
	b.beginPage()
}

func (b *book) beginPage() {
	name := b.sheet.name
	if b.pages++; b.pages > 1 {
		name += " " + strconv.Itoa(b.pages)
	}
	b.names, b.row = append(b.names, name), 0
	b.part(fmt.Sprintf("xl/worksheets/sheet%d.xml", len(b.names)))
	b.write(`<worksheet xmlns="`, spreadsheetNS, `"><sheetPr><pageSetUpPr fitToPage="1"/></sheetPr>`,
		`<sheetViews><sheetView showGridLines="0" workbookViewId="0">`)
	if b.sheet.header != nil {
		fmt.Fprintf(b.out, `<pane xSplit="%d" ySplit="1" topLeftCell="%s2" activePane="bottomRight" state="frozen"/>`,
			b.sheet.frozenColumns, columnName(b.sheet.frozenColumns))
	}
	b.write(`</sheetView></sheetViews><cols>`)
	for i, width := range b.sheet.widths {
		fmt.Fprintf(b.out, `<col min="%d" max="%[1]d" width="%g" customWidth="1"/>`, i+1, width)
	}
	b.write(`</cols><sheetData>`)
	if b.sheet.header != nil {
		b.beginRow(20)
		b.sheet.header()
	}
}

func (b *book) endSheet() {
	if b.row > 0 {
		b.write(`</row>`)
	}
	b.write(`</sheetData>`)
	if b.sheet.header != nil {
		last := columnName(len(b.sheet.widths) - 1)
		fmt.Fprintf(b.out, `<autoFilter ref="A1:%s%d">`, last, b.row)
		for i, width := range b.sheet.widths {
			if width < 2 { // A button would cover the column.
				fmt.Fprintf(b.out, `<filterColumn colId="%d" hiddenButton="1"/>`, i)
			}
		}
		b.write(`</autoFilter>`)
		fmt.Fprintf(&b.ranges, `<definedName name="_xlnm._FilterDatabase" localSheetId="%[1]d" hidden="1">'%[2]s'!$A$1:$%[3]s$%[5]d</definedName>`+
			`<definedName name="_xlnm.Print_Area" localSheetId="%[1]d">'%[2]s'!$A$1:$%[4]s$%[5]d</definedName>`+
			`<definedName name="_xlnm.Print_Titles" localSheetId="%[1]d">'%[2]s'!$1:$1</definedName>`,
			len(b.names)-1, b.names[len(b.names)-1], last, columnName(b.sheet.printedColumns-1), b.row)
	}
	b.write(`<pageSetup orientation="landscape" fitToHeight="0"/></worksheet>`)
}

// beginRow starts a row of a height in points.
func (b *book) beginRow(height int) {
	if b.row == b.mostRows {
		b.endSheet()
		b.beginPage()
	}
	if b.row > 0 {
		b.write(`</row>`)
	}
	b.row, b.column = b.row+1, 0
	b.write(`<row r="`, strconv.Itoa(b.row), `" ht="`, strconv.Itoa(height), `" customHeight="1">`)
}

// cell writes a string, an int64, a *int64, a time.Duration as seconds, or a time.Time. Unknown values are left out.
func (b *book) cell(value any, s style) {
	if n, ok := value.(*int64); ok {
		if value = nil; n != nil {
			value = *n
		}
	}
	if n, ok := value.(int64); ok && (n >= exactNumbers || n <= -exactNumbers) {
		value = strconv.FormatInt(n, 10) // As a number it would be rounded.
	}
	switch value := value.(type) {
	case int64:
		b.number(strconv.FormatInt(value, 10), s, wholeFormat)
	case time.Duration:
		b.number(strconv.FormatFloat(float64(value.Milliseconds())/1000, 'f', -1, 64), s, secondsFormat)
	case time.Time:
		const unixEpoch, day = 25569, 86400e3 // Excel counts days from the end of 1899, and knows no zones.
		_, zone := value.Zone()
		b.number(strconv.FormatFloat(unixEpoch+float64(value.UnixMilli()+1000*int64(zone))/day, 'f', -1, 64), s, timeFormat)
	case string:
		if value == "" {
			b.cell(nil, s)
			return
		}
		s.quoted = true
		b.open(s)
		b.write(` t="inlineStr"><is><t xml:space="preserve">`)
		_ = xml.EscapeText(b.out, []byte(cellText(value))) // flush reports it.
		b.write(`</t></is></c>`)
	default:
		if s != (style{}) {
			b.open(s)
			b.write(`/>`)
		}
	}
	b.column++
}

func (b *book) open(s style) {
	b.write(`<c r="`, columnName(b.column), strconv.Itoa(b.row), `" s="`, b.styles.id(s), `"`)
}

func (b *book) number(digits string, s style, format numberFormat) {
	s.format = format
	b.open(s)
	b.write(`><v>`, digits, `</v></c>`)
}

// cellText cuts text to a cell's limit, and keeps Excel from reading _x0041_ as an escape.
func cellText(text string) string {
	if len(text) > cellCharacters {
		if units := utf16.Encode([]rune(text)); len(units) > cellCharacters {
			text = string(utf16.Decode(units[:cellCharacters-1])) + "…"
		}
	}
	for at := len(text) - len("_x0000_"); at >= 0; at-- {
		if text[at] == '_' && text[at+1] == 'x' && text[at+6] == '_' {
			text = text[:at] + "_x005F" + text[at:]
		}
	}
	return text
}

// columnName names the columns up to ZZ, counted from 0.
func columnName(column int) string {
	const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	if column < 26 {
		return letters[column : column+1]
	}
	return letters[column/26-1:column/26] + letters[column%26:column%26+1]
}

func (b *book) close() error {
	const typePrefix = "application/vnd.openxmlformats-officedocument.spreadsheetml."
	var sheets, relations, types strings.Builder
	for i, name := range b.names {
		fmt.Fprintf(&sheets, `<sheet name="%s" sheetId="%d" r:id="s%[2]d"/>`, name, i+1)
		fmt.Fprintf(&relations, `<Relationship Id="s%d" Type="%s/worksheet" Target="worksheets/sheet%[1]d.xml"/>`, i+1, relationshipNS)
		fmt.Fprintf(&types, `<Override PartName="/xl/worksheets/sheet%d.xml" ContentType="%sworksheet+xml"/>`, i+1, typePrefix)
	}
	b.part("xl/styles.xml")
	b.write(b.styles.xml())
	b.part("xl/workbook.xml")
	b.write(`<workbook xmlns="`, spreadsheetNS, `" xmlns:r="`, relationshipNS, `"><bookViews><workbookView/></bookViews><sheets>`,
		sheets.String(), `</sheets><definedNames>`, b.ranges.String(), `</definedNames></workbook>`)
	b.part("xl/_rels/workbook.xml.rels")
	b.write(`<Relationships xmlns="`, packageNS, `relationships">`, relations.String(),
		`<Relationship Id="styles" Type="`, relationshipNS, `/styles" Target="styles.xml"/></Relationships>`)
	b.part("_rels/.rels")
	b.write(`<Relationships xmlns="`, packageNS, `relationships">`,
		`<Relationship Id="book" Type="`, relationshipNS, `/officeDocument" Target="xl/workbook.xml"/></Relationships>`)
	b.part("[Content_Types].xml")
	b.write(`<Types xmlns="`, packageNS, `content-types">`,
		`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>`,
		`<Default Extension="xml" ContentType="application/xml"/>`,
		`<Override PartName="/xl/workbook.xml" ContentType="`, typePrefix, `sheet.main+xml"/>`,
		`<Override PartName="/xl/styles.xml" ContentType="`, typePrefix, `styles+xml"/>`, types.String(), `</Types>`)
	if b.flush(); b.err != nil {
		return b.err
	}
	return b.zip.Close()
}
