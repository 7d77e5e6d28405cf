package parse

import (
	"cmp"
	"slices"
	"strings"
)

var powershell = &Tool{Parser: "powershell", Language: "powershell", Family: "shell", Category: "SHELL"}

func isShell(name string) bool {
	switch strings.TrimPrefix(name[strings.LastIndexByte(name, '/')+1:], "-") {
	case "sh", "bash", "zsh", "dash", "ash", "ksh", "env", "(eval)", "eval", "environment":
		return true
	}
	return false
}

// shellError reads what bash, dash and zsh say about a script or a command:
//
//	deploy.sh: line 3: terraformm: command not found
//	sh: 1: vite: not found
func shellError(b *Block) int {
	text := b.At(0)
	for _, inner := range []string{": -c: ", ": eval: "} {
		text = strings.Replace(text, inner, ": ", 1)
	}
	c, numbered := matchAny(text, "%w: line %d: %s", "%w: %d: %s", "%w:%d: %s", "%w: 行 %d: %s", "%w: 第 %d 行：%s", "%w:%w:%d: %s")
	name, message := c[0], c[2]
	if c[3] != "" { // zsh names the builtin too
		c[1], message = c[2], c[1]+": "+c[3]
	}
	if !numbered {
		name, message, _ = strings.Cut(text, ": ")
	}
	l := languageOf(name)
	script := numbered && !isShell(name) && (l == languages["sh"] || strings.Contains(name, "/") && !strings.Contains(name[strings.LastIndexByte(name, '/'):], "."))
	if !script && !isShell(name) || startsWithAny(message, "warning: ", "警告") {
		return 0
	}
	f := Fault{Kind: Crash, Tool: shell, Type: "ShellError", Message: trim(message)}
	if script {
		f.Place = Place{File: name, Line: number(c[1])}
	}
	if job, ok := match(message, "%_%d %s"); ok {
		// The shell reports a signal; the program may have said more itself.
		f.Kind, f.Message = Hint, strings.Join(strings.Fields(job[1]), " ")
		if startsWithAny(f.Message, "Terminated", "Hangup", "Done") {
			return 1
		}
	}
	if strings.HasPrefix(b.At(1), name+": ") && (strings.Contains(message, "syntax error") && strings.Contains(b.At(1), ": `") || strings.Contains(message, "unexpected EOF")) {
		f.To = 2
	}
	return b.emit(f)
}

// utilityError reads "cat: notes.txt: No such file or directory", if the command line runs that program.
func utilityError(b *Block) int {
	if name, _, _ := strings.Cut(b.At(0), ": "); !slices.Contains(b.reader.Utilities, name) {
		return 0
	}
	return b.emit(Fault{Kind: Aside, Tool: Generic, Type: commandFailed, Message: b.At(0)})
}

// powershellError reads the error records of Windows PowerShell, the concise view of PowerShell 7, and cmd's complaint.
func powershellError(b *Block) int {
	text := b.At(0)
	f := Fault{Kind: Crash, Tool: powershell}
	switch {
	case strings.HasPrefix(unindent(text), "+ CategoryInfo"):
		return errorRecord(b, f)
	case text == "Line |":
		kind, where, _ := strings.Cut(b.At(-1), ": ")
		f.Place, _ = placeOf(trim(where))
		f.Type, f.From, f.To = cmp.Or(strings.TrimSuffix(kind, ":"), "Error"), -1, b.skip(1, isCodeFrame)
		var words []string
		for i := 2; i < f.To; i++ {
			if part := strings.TrimLeft(b.At(i), " |"); strings.Trim(part, "~ ") != "" {
				words, f.Root = append(words, trim(part)), i
			}
		}
		f.Message = strings.Join(words, " ")
	case matches(text, "%w: The term '%*' is not recognized%*"):
		_, f.Message, _ = strings.Cut(text, ": ")
	case matches(text, "'%*' is not recognized as an internal%*"), matches(text, "'%*' 不是内部或外部命令%*"):
		f.Tool, f.Cause = shell, Cause{Type: "ShellError", Message: text}
	}
	if f.Message == "" {
		return 0
	}
	if strings.HasPrefix(f.Message, "The term ") {
		f.Type = "CommandNotFoundException"
	}
	return b.emit(f)
}

// errorRecord reads back from "+ CategoryInfo". The console has wrapped each line at its width.
func errorRecord(b *Block, f Fault) int {
	at, ok := b.seekBack(0, 8, startsRecordPlace)
	if f.To = b.indented(1, 0); !ok {
		at = 0
	}
	f.From = at - 1
	for i := at - 1; i >= at-8 && b.fresh(i) && filled(b.At(i)); i-- {
		if named := strings.Contains(b.At(i), " : "); named || !ok { // a record without a place has no name either
			if f.From = i; named {
				break
			}
		}
	}
	f.Root, f.Message = at-1, strings.Join(b.Lines(f.From, at), "")
	if _, message, ok := strings.Cut(f.Message, " : "); ok {
		f.Message = message
	}
	f.Place = recordPlace(b.At(at))
	record := strings.ReplaceAll(strings.Join(b.Lines(0, f.To), ""), " ", "")
	info, id, _ := strings.Cut(record, "+FullyQualifiedErrorId:")
	f.Code, _, _ = strings.Cut(id, ",")
	if _, f.Type, _ = strings.CutLast(strings.ReplaceAll(info, "，", ","), ","); strings.HasSuffix(f.Code, "Exception") || f.Type == "" {
		f.Type = cmp.Or(f.Code, "Error")
	}
	if strings.HasPrefix(f.Code, "NativeCommandError") {
		f.Kind = Hint // a program wrote to stderr
	}
	syntaxErrors := syntaxErrorsAbove(b, f)
	if len(syntaxErrors) == 0 {
		return b.emit(f)
	}
	for _, each := range slices.Backward(syntaxErrors) {
		b.emit(each)
	}
	return f.To
}

var startsRecordPlace = starting("At ", "所在位置 ")

func recordPlace(text string) (place Place) {
	if c, ok := matchAny(text, "At %s char:%d", "所在位置 %s 字符: %d"); ok && strings.Contains(c[0], ".ps") {
		place, _ = placeOf(c[0])
		place.Column = number(c[1])
	}
	return place
}

// syntaxErrorsAbove returns, last first, the errors that share one record. Each is a place, its source, and then its message.
func syntaxErrorsAbove(b *Block, f Fault) (faults []Fault) {
	for stop := 0; ; stop = f.From {
		at, placed := b.seekBack(stop, 8, startsRecordPlace)
		marks, quoted := b.seekBack(stop, stop-at, starting("+ "))
		if !placed || !quoted || marks == stop-1 || stop < 0 && (!b.fresh(at) || startsWithAny(unindent(b.At(marks)), "+ FullyQualified")) {
			return faults
		}
		if stop < 0 {
			f.To, f.Code = stop, "" // the record names only one of them
		}
		f.From, f.Root, f.Message, f.Place = at, stop-1, strings.Join(b.Lines(marks+1, stop), ""), recordPlace(b.At(at))
		faults = append(faults, f)
	}
}
