package parse

import (
	"slices"
	"sync"

	"lookout/internal/prefilter"
)

// A parser reads one format. It is called for a line that holds one of its
// triggers, and returns how many lines it has dealt with; 0 passes the line on.
type parser struct {
	parse func(*Block) int
	// triggers have at least five bytes. Some are parts of words, to leave out what is common in ordinary output.
	triggers []string
}

const (
	digits   = "0123456789"
	capitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	letters  = "abcdefghijklmnopqrstuvwxyz" + capitals
	// wordStarts holds the first bytes of what people call their tests, in any script.
	wordStarts = digits + letters + "\"'`#$(./<@[_{\xc3\xd0\xd1\xe3\xe4\xe5\xe6\xe7\xe8\xe9\xea\xeb\xec\xed"
)

// The registry is made on first use, as most runs of Lookout scan nothing.
var registry struct {
	once     sync.Once
	parsers  [][]parser // by the prefilter's group
	triggers *prefilter.Lines
}

func loadRegistry() {
	all := parsers()
	groups := make([][]string, min(len(all), prefilter.MaxGroups))
	registry.parsers = make([][]parser, len(groups))
	for i, p := range all {
		// As there are too few groups, the first parsers share them in pairs. They turn down a neighbour's line quickly.
		group := max(i/2, i-len(all)+len(groups))
		groups[group], registry.parsers[group] = append(groups[group], p.triggers...), append(registry.parsers[group], p)
	}
	registry.triggers = prefilter.NewLines(groups)
}

func on(parse func(*Block) int, triggers ...string) parser { return parser{parse, triggers} }

func afterDigit(literal string) (literals []string) {
	for _, digit := range digits {
		literals = append(literals, string(digit)+literal)
	}
	return literals
}

// parsers lists them by priority: those that wrap or quote other formats come first, and those that only guess come last.
func parsers() []parser {
	return []parser{
		on(junitElement, "<failure", "<error ", "<system-"),
		on(jsonTrace, `\n    at `, `\n  File \"`, `\n\tat `, `":"error[`, `":"error: `),
		on(structuredError, `"exc_type"`),
		on(npmError, "npm error", "npm ERR!"),
		on(pnpmError, "ERR_PNPM_", "ELIFECYCLE"),
		on(yarnFailure, "Failed with errors"),
		on(repeatedSection, "Summary of all failing tests", "Build FAILED.", "生成失败。", "successes:", "Pending: (Failures listed"),

		on(jestFailure, "  ● "),
		on(vitestFailure, " FAIL  ", "⎯ Unhandled ", "⎯ Uncaught ", "⎯ Startup Error"),
		on(mochaFailures, afterDigit(" faili")...),
		on(nodeTestFailure, append(prefilter.Before("✖ ", wordStarts), "ms) # ")...),
		on(playwrightFailure, afterDigit(" › ")...),
		on(jasmineFailure, "  Message:"),
		on(avaFailures, "  ─\n", "  ─ "),
		on(bunTestFailure, append(prefilter.Before("✗ ", wordStarts), "(fail) ")...),
		on(bunError, "    ^\n", "    ^ "),
		on(denoError, "error: ", " [ERROR]: "),
		on(tapFailure, "not ok "),
		on(perlTestFailure, "#   Failed test "),
		on(exUnitFailure, ".exs:"),
		on(juliaTestFailure, ": Test Failed at ", ": Error During Test at "),
		on(testthatFailure, " Failure ('", " Error ('"),
		on(catch2Failure, ": FAILED:"),
		on(svelteProblem, "Error: ", ` ERROR "`),
		on(pyreflyProblem, "ERROR "),
		on(pytestSection, append(prefilter.Before("___ ", wordStarts), "= FAILURES =", "= ERRORS =", "while loading conftest")...),
		on(pytestCutSection, "\nE   ", " E   "),
		on(pytestRecap, "FAILED ", "ERROR "),
		on(goTestFailure, "--- FAIL: "),
		on(cargoTestSection, "stdout --"),
		on(cargoTestRecap, "... FAILED", "failures:"),
		on(gradleTestFailure, " FAILED"),
		on(surefireRecap, "] Failures:", "] Errors:", "Failed tests:", "n error:"),
		on(dotnetTestFailure, "Error Message:", "错误消息:"),
		on(rspecFailure, "Failure/Error:"),
		on(minitestFailure, "Failure:", "Error:"),
		on(phpunitFailures, "There was 1 ", "There were "),
		on(testdoxFailure, " ✘ "),
		on(googleTestFailure, ": Failure"),

		on(webpackError, "ERROR in ", "ERROR["),
		on(esbuildError, " [ERROR] "),
		on(viteError, "error during build:", "Internal server error:", "Pre-transform error:"),
		on(rollupError, prefilter.Before("[!] ", letters+"(")...),
		on(nextError, "Type error: ", "Module not found: ", "Parsing ecmascript", "Syntax error: ", "Ecmascript file had", "doesn't exist in target module"),
		on(boxedError, "╭─[", "  ,-["),
		on(biomeProblem, " ━━"),
		on(eslintProblems, "  error  ", "  Error: ", "  ✖  "),
		on(eslintCrash, "Oops! Something"),
		on(eslintLine, " [Error", ", Error - ", `"severity":2`),
		on(arrowDiagnostic, " --> ", "error[E"),
		on(mavenError, "[ERROR] ", "[FATAL] "),
		on(kotlinError, slices.Concat(prefilter.Before(".kt:", digits+" "), []string{".kts:"})...),
		on(gradleFailure, "* What went wrong:"),
		on(linkerError, "undefined reference", "undefined symbol", "Undefined symbols", "multiple definition", "cannot find -l", "未定义的引用"),
		on(compilerError, ": error", " - error", "l error", ": ERROR: ", "error TS", " 错误", "：错误", "致命错误"),
		on(goDiagnostic, slices.Concat(prefilter.Before(".go:", digits), []string{"go.mod:"})...),
		on(pythonLint, slices.Concat(prefilter.Before(".py:", digits, digits+":"), []string{".pyi:"})...),
		on(shellCheckProblem, "^-- SC", "-^ SC"),
		on(ruffGroup, ".py:\n", ".py:  "),
		on(mypyJSON, `"severity": "error"}`),
		on(rustfmtDiff, "Diff in "),
		on(ctestSummary, "tests FAILED:"),
		on(elixirDiagnostic, "└─ "),
		on(cmakeError, "CMake Error"),
		on(makeError, ": *** "),

		on(springReport, "APPLICATION FAILED TO START", "olved [org"),
		on(djangoChecks, "SystemCheckError"),
		on(pythonTraceback, "Traceback (most recent call last):", `File "`, "Python error: "),
		on(richPanel, " Traceback (most recent call last) ", "╭─ Error "),
		on(dotnetException, "Unhandled exception", "Unhandled Exception", "未经处理的异常", "Stack overflow.", "  at ", "  在 "),
		on(javaException, slices.Concat(prefilter.Before("\tat ", letters), []string{"  at ", "Exception", "Error"})...),
		on(nodeError, "  at ", " ❯ ", "Node.js v"),
		on(goPanic, "panic: ", "l error: ", "panic serving "),
		on(goRace, "WARNING: DATA RACE"),
		on(rustPanic, "panicked at ", "has overflowed its stack"),
		on(sanitizerReport, "Sanitizer: ", ": runtime error: "),
		on(valgrindError, "=    at 0x"),
		on(nativeAbort, ": Assertion ", "Assertion failed: ", "terminate called ", "uncaught exception of type "),
		on(rubyError, ":in `", ":in '", ": syntax error", "aborted!"),
		on(phpError, "l error: ", "e error: "),
		on(elixirError, prefilter.Before("** (", capitals+"et")...),
		on(zigTrace, prefilter.Before(".zig:", digits)...),
		on(dartException, "#0      "),
		on(juliaError, "Stacktrace:"),
		on(consoleError, ".php line "),
		on(powershellError, "+ CategoryInfo", "Line |", "is not recognized as a", "不是内部或外部命令"),
		on(shellError, ": line ", ": 行 ", ": 第 ", "not found", "未找到命令", "ermission denied", "o such f", "Syntax error", "parameter not set", "e error near", "Bad substitution"),
		on(utilityError, "o such f", "ermission denied", "s a dir", "ot a dir", "File exists", "没有那个文件或目录"),

		on(lifecycle, lifecycleTriggers...),
		on(failureNotice, "error: ", "with exit code", "BUILD FAIL", ": FAILED", "ninja: ", "FAILED (", "FAILURES!", "FAIL\t", "Test Suites: ", "Test Files  ", "Failed to compile", "Build failed", "ERROR  run", "to solve: "),
		on(genericError, "error", "Error", "ERROR", "tal: ", "[fata", `:"fata`, "=fata", "FATAL", "Exception", "错误", "Segmentation fault", `l":50`, `l":60`, "CONFLICT ("),
	}
}
