package detect_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"lookout/internal/command"
	"lookout/internal/detect"
	"lookout/internal/detect/corpus"
	"lookout/internal/plain"
)

var unquoter = strings.NewReplacer("'", "", `"`, "", "`", "", "‘", "", "’", "")

// says compares without regard to case, quotes or spacing, and only with what a card shows first.
func says(f detect.Finding, message string) bool {
	squeeze := func(text string) string {
		return strings.Join(strings.Fields(strings.ToLower(unquoter.Replace(text))), " ")
	}
	root := plain.Clip(squeeze(f.RootMessage), 400)
	return strings.Contains(squeeze(f.ExceptionType+": "+root+" "+f.ErrorCode+": "+root+" "+f.Summary), squeeze(message))
}

func fits(f detect.Finding, want corpus.Label) bool {
	bare := func(class string) string { return class[strings.LastIndexAny(class, `.\:`)+1:] }
	typed := want.Type == "" || bare(want.Type) == bare(f.ExceptionType) || want.Type == f.ErrorCode
	inFile := f.File != "" && (strings.HasSuffix("/"+f.File, "/"+want.File) || strings.HasSuffix("/"+want.File, "/"+f.File))
	return says(f, want.Message) && typed && (want.File == "" || inFile && (want.Line == 0 || want.Line == f.Line))
}

// mismatches lists the labels without a finding, and the findings without a label.
func mismatches(c corpus.Case, result detect.Result) (problems []string) {
	findings := slices.DeleteFunc(slices.Clone(result.Findings), func(f detect.Finding) bool { return f.Healed })
	for _, want := range c.Errors {
		if i := slices.IndexFunc(findings, func(f detect.Finding) bool { return fits(f, want) }); i >= 0 {
			findings = slices.Delete(findings, i, i+1)
		} else {
			problems = append(problems, fmt.Sprintf("missed %+v", want))
		}
	}
	for _, f := range findings {
		if !slices.ContainsFunc(c.Tolerated, func(text string) bool { return says(f, text) }) {
			problems = append(problems, fmt.Sprintf("unwanted %s %q at %s", f.ExceptionType, f.Summary, f.Place()))
		}
	}
	return problems
}

func fingerprints(result detect.Result) (all []string) {
	for _, f := range result.Findings {
		all = append(all, f.Fingerprint)
	}
	slices.Sort(all)
	return all
}

func TestLabelledOutput(t *testing.T) {
	t.Parallel()
	cases := corpus.Cases(t)
	prints := map[string][]string{}
	for _, c := range cases {
		result := c.Scan(c.Output)
		prints[c.Name] = fingerprints(result)
		for _, problem := range mismatches(c, result) {
			t.Errorf("%s: %s", c.Name, problem)
		}
	}
	for _, c := range cases {
		if c.SameAs != "" && !slices.Equal(prints[c.Name], prints[c.SameAs]) {
			t.Errorf("%s: fingerprints differ from those of %s", c.Name, c.SameAs)
		}
		if c.DiffersFrom != "" && slices.Equal(prints[c.Name], prints[c.DiffersFrom]) {
			t.Errorf("%s: fingerprints are those of %s", c.Name, c.DiffersFrom)
		}
	}
}

// eachLine rewrites output line by line.
func eachLine(output string, change func(string) string) string {
	var changed strings.Builder
	for line := range strings.Lines(plain.Text(output)) {
		changed.WriteString(change(strings.TrimSuffix(line, "\n")) + "\n")
	}
	return changed.String()
}

func TestDecorationChangesNothing(t *testing.T) {
	t.Parallel()
	for name, decorate := range map[string]func(string) string{
		"CRLF":         func(line string) string { return line + "\r" },
		"padding":      func(line string) string { return line + "   " },
		"colour":       func(line string) string { return "\x1b[31m" + line + "\x1b[0m" },
		"CI timestamp": func(line string) string { return "2026-03-14T10:00:00.1234567Z " + line },
		"Jenkins":      func(line string) string { return "10:00:00 " + line },
		"compose":      func(line string) string { return "web-1  | " + line + "\ndb-1   | checkpoint complete" },
		"concurrently": func(line string) string { return "[api] " + line + "\n[css] rebuilt" },
		"turbo":        func(line string) string { return "web:build: " + line },
		"BuildKit":     func(line string) string { return "#8 0.532 " + line },
	} {
		for _, c := range corpus.Cases(t) {
			want := c.Scan(c.Output)
			// A guess is about the end of the output, and one prefix is not read behind another.
			if len(want.Findings) > 0 && want.Findings[0].ParserID == "generic" || strings.Contains(c.Name, "prefix") || strings.Contains(c.Name, "concurrently") ||
				strings.Contains(c.Command, "-json") || strings.Contains(c.Command, "pnpm -r") || strings.Contains(c.Output, "TAP version") {
				continue
			}
			if got := c.Scan(eachLine(c.Output, decorate)); !slices.Equal(fingerprints(got), fingerprints(want)) {
				t.Errorf("%s with %s: %v", c.Name, name, mismatches(c, got))
			}
		}
	}
}

func TestFingerprintsSurviveAnotherFolder(t *testing.T) {
	t.Parallel()
	for _, c := range corpus.Cases(t) {
		moved := c
		moved.Dir = "/Users/dev/src/checkout-2"
		moved.Command = strings.ReplaceAll(c.Command, c.Dir, moved.Dir)
		if got := moved.Scan(strings.ReplaceAll(c.Output, c.Dir, moved.Dir)); !slices.Equal(fingerprints(got), fingerprints(c.Scan(c.Output))) {
			t.Errorf("%s: fingerprints changed: %+v", c.Name, got.Findings[0].Summary)
		}
	}
}

func TestSplittingAndPreviewsChangeNothing(t *testing.T) {
	t.Parallel()
	cases := corpus.Cases(t)
	filler := strings.Repeat("GET /health 200\n", 5000)
	rapid.Check(t, func(t *rapid.T) {
		var output string
		for _, i := range rapid.SliceOfN(rapid.IntRange(0, len(cases)-1), 1, 6).Draw(t, "cases") {
			output += filler[:16*rapid.IntRange(0, 5000).Draw(t, "filler")] + cases[i].Output
		}
		whole, split := detect.New(detect.Options{}), detect.New(detect.Options{})
		whole.WriteString(output)
		for size, rest := rapid.IntRange(1, 2000).Draw(t, "size"), output; rest != ""; rest = rest[min(size, len(rest)):] {
			split.WriteString(rest[:min(size, len(rest))])
			if size > 100 || len(rest) < 3000 {
				split.Preview()
			}
		}
		if got, want := split.Finish(nil), whole.Finish(nil); !reflect.DeepEqual(got, want) {
			t.Fatalf("split gives %+v\nwhole gives %+v", got, want)
		}
	})
}

// Hosts and pipes cut output anywhere.
// A Scanner remembers its work between commands, which must never show.
func TestEarlierCommandsChangeNothing(t *testing.T) {
	used, r := new(detect.Scanner), rand.New(rand.NewPCG(3, 4))
	cases := corpus.Cases(t)
	for _, c := range cases {
		lines := strings.SplitAfter(c.Output, "\n")
		for round := range 8 {
			other, changed := cases[r.IntN(len(cases))], slices.Clone(lines)
			options := detect.Options{Command: command.Parse(c.Command, c.Dir), Project: c.Dir}
			switch at := r.IntN(len(lines)); round {
			case 1:
				options.Command = command.Parse(other.Command, c.Dir)
			case 2:
				options.Project = other.Dir
			case 3:
				options.ContextLines = 3
			case 4, 5, 6:
				changed[at] = strings.Replace(lines[at], "\n", " 7\n", 1)
			}
			fresh := detect.New(options)
			used.Reset(options)
			fresh.WriteString(strings.Join(changed, ""))
			used.WriteString(strings.Join(changed, ""))
			if got, want := used.Finish(nil), fresh.Finish(nil); !reflect.DeepEqual(got, want) {
				t.Fatalf("%s, round %d:\n got %+v\nwant %+v", c.Name, round, got, want)
			}
		}
	}
}

func TestAnyCutIsSafe(t *testing.T) {
	t.Parallel()
	scanner, failed := new(detect.Scanner), 1
	for _, c := range corpus.Cases(t) {
		lines := strings.SplitAfter(c.Output, "\n")
		for cut := 0; cut < min(len(lines), 60); cut += 1 + cut/20 {
			for _, part := range [][]string{lines[:cut], lines[cut:]} {
				scanner.Reset(c.Options())
				scanner.WriteString(strings.Join(part, ""))
				checkFindings(t, scanner.Finish(&failed))
			}
		}
	}
}

func TestAnyMixOfLinesIsSafe(t *testing.T) {
	t.Parallel()
	var outputs [][]string
	for _, c := range corpus.Cases(t) {
		outputs = append(outputs, strings.Split(plain.Text(c.Output), "\n"))
	}
	r := rand.New(rand.NewPCG(1, 2))
	for range *mixes {
		var mix strings.Builder
		for range 1 + r.IntN(3) {
			lines := outputs[r.IntN(len(outputs))]
			for _, line := range lines[r.IntN(len(lines))*r.IntN(2):] {
				if from, to := r.IntN(len(line)+1), r.IntN(len(line)+1); r.IntN(5) == 0 {
					line = []string{line[:from], line[from:], line[:min(from, to)] + line[max(from, to):]}[r.IntN(3)]
				}
				mix.WriteString(strings.Repeat(line+"\n", min(1, r.IntN(8))))
			}
		}
		checkFindings(t, corpus.Case{Command: "make", Dir: "/home/dev/shop", ExitCode: 1}.Scan(mix.String()))
	}
}

var mixes = flag.Int("mixes", 3000, "how many mixes of damaged lines to scan")

func FuzzScan(f *testing.F) {
	for _, c := range corpus.Cases(f) {
		if len(c.Output) < 1500 {
			f.Add(c.Output)
		}
	}
	f.Fuzz(func(t *testing.T, output string) {
		checkFindings(t, corpus.Case{Command: "make", Dir: "/home/dev/shop", ExitCode: 1}.Scan(output))
	})
}

func checkFindings(t *testing.T, result detect.Result) {
	t.Helper()
	if result.Mistake != nil {
		t.Fatal(result.Mistake)
	}
	for _, f := range result.Findings {
		text := strings.Join(slices.Concat([]string{f.ExceptionType, f.Summary, f.RootMessage, f.File, f.Symbol, f.Target}, f.RawContext, f.ExceptionChain), "\n")
		if f.Summary == "" || f.ExceptionType == "" || f.Count < 1 || len(f.Fingerprint) != 64 || text != plain.Text(text) || len(text) > 48<<10 {
			t.Fatalf("malformed finding %+v", f)
		}
	}
}
