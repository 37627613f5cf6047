package explain

import "strings"

const removeMark = `remove the mark: perl -pi -e 's/^\xEF\xBB\xBF// if $. == 1' %s`

// wrongEncoding explains a script that its interpreter could not read as text.
func wrongEncoding(f Facts) finding {
	script := f.Program
	if argument := f.scriptArgument(f.Args); argument != "" {
		script = f.inWorkDir(argument)
	}
	switch start := head(script); {
	case strings.HasPrefix(start, "\xff\xfe") || strings.HasPrefix(start, "\xfe\xff") || strings.HasPrefix(start, "#\x00!\x00"):
		return because("%s is saved as UTF-16, which interpreters do not read", f.relative(script)).
			so(`save it as UTF-8 with Unix line ends, or convert it: iconv -f UTF-16 -t UTF-8 %s | tr -d '\r' > NEW`, f.original(script))
	case strings.HasPrefix(start, "\ufeff") && match(f.Stderr, `\x{feff}[^#\s]\S*: (command )?not found|unexpected character 0xef|invalid char '`) != nil:
		return because("%s starts with a byte order mark, which its interpreter takes for code", f.relative(script)).so(removeMark, f.original(script))
	case match(f.Stderr, `SyntaxError: (Non-UTF-8 code|Non-ASCII character|\(unicode error\) 'utf-8')|invalid multibyte char`) != nil:
		return because("%s, or a file that it imports, has text that is not UTF-8", f.relative(script)).
			so("save it as UTF-8, or name its encoding in a comment on line 1 or 2, such as # coding: shift_jis")
	}
	return finding{}
}
