package parse

import "strings"

// Categories that more than one ecosystem uses.
const (
	BuildFailure     = "BUILD_FAILURE"
	TestFailed       = "TEST_FAILURE"
	Lint             = "LINT"
	ModuleResolution = "MODULE_RESOLUTION"
	Startup          = "APPLICATION_STARTUP"
)

var (
	node   = &Tool{Parser: "node", Language: "javascript", Runtime: "node", Family: "node", Category: "NODE_RUNTIME"}
	python = &Tool{Parser: "python", Language: "python", Runtime: "python", Family: "python", Category: "PYTHON_RUNTIME"}
	java   = &Tool{Parser: "java", Language: "java", Runtime: "jvm", Family: "jvm", Category: "JAVA_RUNTIME"}
	golang = &Tool{Parser: "go", Language: "go", Runtime: "go", Family: "go", Category: "GO_RUNTIME"}
	rust   = &Tool{Parser: "rust", Language: "rust", Family: "rust", Category: "RUST_RUNTIME"}
	native = &Tool{Parser: "native", Language: "c", Family: "c", Category: "NATIVE_RUNTIME"}
	dotnet = &Tool{Parser: "dotnet", Language: "csharp", Runtime: "dotnet", Family: "dotnet", Category: "DOTNET_RUNTIME"}
	ruby   = &Tool{Parser: "ruby", Language: "ruby", Runtime: "ruby", Family: "ruby", Category: "RUBY_RUNTIME"}
	php    = &Tool{Parser: "php", Language: "php", Runtime: "php", Family: "php", Category: "PHP_RUNTIME"}
	shell  = &Tool{Parser: "shell", Language: "shell", Family: "shell", Category: "SHELL"}

	// Generic is the tool of output that no parser knows.
	Generic = &Tool{Parser: "generic", Language: "unknown", Category: "UNKNOWN"}
)

// with describes a tool of the same ecosystem.
func (t *Tool) with(toolchain, category string) *Tool {
	tool := *t
	tool.Parser, tool.Toolchain, tool.Category = toolchain, toolchain, category
	return &tool
}

// A language is what a file's extension tells.
type language struct {
	name     string
	compiler *Tool // who prints "file:line: error: message" for it
}

var languages = func() map[string]*language {
	all := map[string]*language{}
	for extensions, l := range map[string]*language{
		"ts tsx mts cts":            {"typescript", typescript},
		"js jsx mjs cjs vue svelte": {"javascript", esbuild},
		"py pyi":                    {"python", mypy},
		"java":                      {"java", javac},
		"kt kts":                    {"kotlin", kotlinc},
		"go":                        {"go", goBuild},
		"rs":                        {"rust", rustc},
		"c h":                       {"c", cc},
		"cc cpp cxx hpp hh tcc":     {"cpp", cc},
		"cs csproj sln razor fs":    {"csharp", msbuild},
		"rb rake":                   {"ruby", ruby},
		"php":                       {"php", php},
		"sh bash zsh":               {"shell", shell},
		"ps1 psm1":                  {"powershell", powershell},
	} {
		for extension := range strings.FieldsSeq(extensions) {
			all[extension] = l
		}
	}
	return all
}()

func languageOf(file string) *language { return languages[file[strings.LastIndexByte(file, '.')+1:]] }

// Language names the fault's language, by its file where the tool serves several.
func (f *Fault) Language() string {
	if l := languageOf(f.File); l != nil && (l.compiler.Family == f.Tool.Family || f.Tool.Family == "") {
		return l.name
	}
	return f.Tool.Language
}
