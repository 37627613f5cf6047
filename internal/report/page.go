package report

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"io/fs"
	"strings"
)

//go:embed assets
var assets embed.FS

// Page is the frame of a page, with its style and script inline.
type Page struct {
	// Policy is the content security policy. It lets only that style and that script in.
	Policy        string
	style, script string
}

// NewPage joins the modules in assets and the given ones into one script, and ends that with the statement start.
// They then share a scope, so each import takes one line and top-level names are unique. allow extends the policy.
func NewPage(start, allow string, modules ...string) Page {
	var script strings.Builder
	names, _ := fs.Glob(assets, "assets/*.js") // Embedded files cannot fail.
	var sources []string
	for _, name := range names {
		source, _ := assets.ReadFile(name)
		sources = append(sources, string(source))
	}
	for _, source := range append(sources, modules...) {
		for line := range strings.Lines(source) {
			if !strings.HasPrefix(line, "import ") {
				script.WriteString(strings.TrimPrefix(line, "export "))
			}
		}
	}
	style, _ := assets.ReadFile("assets/page.css")
	p := Page{style: string(style), script: script.String() + start}
	p.Policy = fmt.Sprintf("default-src 'none'; script-src %s; style-src %s; img-src data:; base-uri 'none'; form-action 'none'; "+
		"require-trusted-types-for 'script'%s", hashSource(p.script), hashSource(p.style), allow)
	return p
}

func hashSource(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// Write writes the page, with the views as its data.
func (p Page) Write(w io.Writer, title string, views ...*View) error {
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="%s">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>%s</title>
<style>%s</style>
<main><noscript>This page draws itself with JavaScript. Open it in a browser that allows that.</noscript></main>
<script type="application/json" id="views">`, p.Policy, html.EscapeString(title), p.style)
	if err := json.NewEncoder(out).Encode(views); err != nil { // It escapes <, so no text can end the element.
		return err
	}
	fmt.Fprintf(out, "</script>\n<script type=\"module\">%s</script>\n", p.script)
	return out.Flush()
}

// WriteHTML writes one file that shows a job, and on the same time axis the earlier one, if that is not nil.
func WriteHTML(w io.Writer, view, earlier *View) error {
	views := []*View{view}
	if earlier != nil {
		view.compare(earlier)
		views = append(views, earlier)
	}
	return NewPage("showEmbedded();", "").Write(w, cmp.Or(view.Name, string(view.ID)), views...)
}
