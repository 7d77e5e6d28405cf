package detect

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"lookout/internal/detect/parse"
	"lookout/internal/plain"
	"lookout/internal/project"
	"lookout/internal/redact"
)

// Bounds on a finding, in bytes unless they count lines.
const (
	defaultContextLines = 120
	maxContext          = 16 << 10
	maxContextLine      = 1000
	maxMessage          = 2000
	maxMessageLines     = 8
	maxSummary          = 300
	maxName             = 500
	maxChain            = 20
)

// A draft is a fault on its way to being a finding. The costly parts are only made for a new one.
type draft struct {
	*parse.Fault
	options *Options

	prepared bool
	message  string // the first line, redacted
	file     string
	local    bool // file is relative to the project
}

func (d *draft) prepare() {
	if !d.prepared {
		d.message, d.prepared = clean(d.Message, maxMessage), true
		d.file, d.local = d.options.locate(d.File, d.Block.Folder())
	}
}

// clean returns a redacted copy of text that is safe to store and to show.
func clean(text string, limit int) string {
	if text == "" {
		return ""
	}
	return strings.Clone(plain.Clip(plain.Text(redact.String(text)), limit))
}

// locate names a file relative to the project, if it lies inside it.
func (o *Options) locate(file, folder string) (name string, local bool) {
	if file == "" {
		return "", false
	}
	file = strings.ReplaceAll(file, `\`, "/")
	if rest, ok := strings.CutPrefix(file, "~/"); ok {
		file = o.underHome(rest)
	}
	absolute := file[0] == '~' || file[0] == '/' || len(file) > 2 && file[1] == ':'
	if !absolute && (project.IsBare(file) || o.Project == "" || o.Command.Dir == "") {
		return clean(path.Join(folder, file), maxName), true // a frame's bare name may be anywhere in the project
	}
	if !absolute {
		file = path.Join(o.Command.Dir, folder, file)
	}
	file = path.Clean(file)
	if relative, ok := parse.Inside(file, o.Project); ok {
		return clean(relative, maxName), true
	}
	return clean(file, maxName), false
}

// underHome finds a file that was named from the home folder, by taking each folder above the project for that.
func (o *Options) underHome(file string) string {
	for home := path.Dir(o.Project); len(home) > 1; home = path.Dir(home) {
		if _, ok := parse.Inside(home+"/"+file, o.Project); ok {
			return home + "/" + file
		}
	}
	return "~/" + file
}

func (d *draft) facts(fingerprint string) Facts {
	d.prepare()
	tool := d.Tool
	f := Facts{
		Fingerprint: fingerprint, ExceptionType: cmp.Or(clean(d.Type, maxName), "Error"), ErrorCode: clean(d.Code, maxName),
		File: d.file, Symbol: clean(d.Symbol, maxName), Target: clean(cmp.Or(d.Test, d.Subject), maxName),
		Language: d.Language(), Runtime: tool.Runtime, Framework: tool.Framework, ParserID: tool.Parser, Category: tool.Category,
		Toolchain: cmp.Or(tool.Toolchain, d.options.Command.Toolchain),
	}
	if f.File != "" {
		f.Line, f.Column = d.Line, d.Column
	}
	if tool.Family == "jvm" && d.options.Command.Family == "jvm" {
		f.Toolchain = d.options.Command.Toolchain // who ran javac or JUnit
	}
	f.RootMessage, f.Summary = cmp.Or(d.rootMessage(), f.ExceptionType), d.summary(f.ExceptionType)
	f.ExceptionChain = d.chain()
	f.RawContext = d.context()
	for i, line := range f.RawContext {
		if parse.PointsAtOwnCode(line, d.options.Project) {
			f.OwnFrames = append(f.OwnFrames, i)
		}
	}
	classify(&f, d.Kind)
	return f
}

func (d *draft) messageEnd() int { return d.Root + 1 + min(d.More, 3*maxMessageLines) }

func (d *draft) contextLines() (from, to int) {
	return window(d.From, d.Root, d.To, cmp.Or(d.options.ContextLines, defaultContextLines))
}

// linesRead covers all lines that facts looks at.
func (d *draft) linesRead() (from, to int) {
	from, to = d.contextLines()
	return min(from, d.Root-1), max(to, d.messageEnd())
}

func (d *draft) rootMessage() string {
	lines := []string{d.Message}
	for _, line := range d.Block.Lines(d.Root+1, d.messageEnd()) {
		if line, _ = strings.CutPrefix(line, "E  "); strings.TrimSpace(line) != "" && len(lines) < maxMessageLines {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	if d.Subject != "" && d.More == 0 {
		lines = append(lines, d.Subject)
	}
	return clean(strings.Join(lines, "\n"), maxMessage)
}

// summary puts the root cause on one line, without a type that Lookout made up.
func (d *draft) summary(class string) string {
	text := d.message
	if d.Subject != "" {
		text = strings.TrimSuffix(text, ":") + ": " + clean(d.Subject, maxName)
	}
	if class = class[strings.LastIndexAny(class, `.\`)+1:]; text == "" {
		text = class
	} else if d.Code != "" || slices.ContainsFunc(d.Block.Lines(d.Root-1, d.Root+1), func(line string) bool { return strings.Contains(line, class) }) {
		text = class + ": " + text
	}
	return cmp.Or(plain.Line(text, maxSummary), "Error")
}

func (d *draft) chain() []string {
	links := d.Chain
	if len(links) < 2 {
		links = []parse.Cause{d.Cause}
	} else if len(links) > maxChain {
		links = slices.Concat(links[:maxChain/2], links[len(links)-maxChain/2:])
	}
	chain := make([]string, len(links))
	for i, link := range links {
		chain[i] = clean(strings.Trim(link.Type+": "+link.Message, ": "), maxName)
	}
	return chain
}

// context returns the fault's lines. Of too many it keeps those around the message, which most
// languages print above their frames and Python below.
func (d *draft) context() []string {
	from, to := d.contextLines()
	lines := d.Block.Lines(from, to)
	lines = strings.Split(plain.Text(redact.String(strings.Join(lines, "\n"))), "\n")
	root, size := min(max(0, d.Root-from), len(lines)-1), 0
	for i, line := range lines {
		lines[i] = plain.Clip(strings.TrimRight(line, " "), maxContextLine)
		size += len(lines[i])
	}
	for size > maxContext {
		if last := len(lines) - 1; root > last-root {
			size, lines, root = size-len(lines[0]), lines[1:], root-1
		} else {
			size, lines = size-len(lines[last]), lines[:last]
		}
	}
	// Joining them again lets go of the text that was cut.
	return strings.Split(strings.Clone(strings.Trim(strings.Join(lines, "\n"), "\n")), "\n")
}
