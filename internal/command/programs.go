package command

import (
	"path"
	"slices"
	"strings"
)

// A call is one program with its arguments.
type call struct {
	Check
	role              Role
	family, toolchain string
}

type program struct {
	family string
	role   Role
	// byTask is set when an argument says what it does, as in "cargo test".
	byTask bool
}

var programs = func() map[string]program {
	all := map[string]program{}
	for _, group := range []struct {
		program
		names string
	}{
		{program{"", Filler, false}, "cd pushd popd echo printf export set unset source . sleep true : pwd clear wait date"},
		{program{"", Viewer, false}, `cat bat zcat tac head tail less more grep egrep fgrep zgrep rg ag ack sed awk cut sort uniq wc nl tr tee jq yq
			column ls tree find fd diff cmp comm man tldr strings xxd od stat file which type whereis pgrep ps lsof test [ pydoc ri perldoc
			get-content select-string get-childitem findstr dir`},
		{program{"", Chore, false}, "mkdir rm rmdir cp mv ln touch chmod chown kill pkill git gh"},
		{program{"", Program, false}, "sh bash zsh dash pwsh powershell perl lua luajit elixir julia rscript"},
		{program{"", Program, true}, "mix zig dart flutter swift gleam"},
		{program{"", Build, false}, "shellcheck actionlint yamllint markdownlint protoc"},
		{program{"", Test, false}, "bats prove"},
		{program{"", Build, true}, "make gmake just task bazel"},
		{program{"node", Program, false}, "node tsx ts-node"},
		{program{"node", Server, false}, "nodemon webpack-dev-server"},
		{program{"node", Program, true}, "npm pnpm yarn bun deno turbo nx"},
		{program{"node", Server, true}, "vite next nuxt astro ng nest"},
		{program{"node", Build, false}, "tsc vue-tsc tsgo eslint biome oxlint stylelint svelte-check prettier esbuild rollup rolldown webpack tsup"},
		{program{"node", Test, false}, "jest vitest mocha ava playwright cypress jasmine"},
		{program{"python", Program, false}, "python py pypy"},
		{program{"python", Program, true}, "uv poetry pipenv django-admin manage.py"},
		{program{"python", Server, false}, "uvicorn gunicorn flask fastapi celery"},
		{program{"python", Build, false}, "pip mypy ruff pyright pyrefly flake8 pylint black"},
		{program{"python", Test, false}, "pytest py.test unittest doctest tox nox"},
		{program{"jvm", Program, false}, "java kotlin"},
		{program{"jvm", Build, false}, "javac kotlinc"},
		{program{"jvm", Build, true}, "mvn gradle ant sbt"},
		{program{"go", Build, true}, "go"},
		{program{"go", Build, false}, "golangci-lint staticcheck gofmt"},
		{program{"go", Test, false}, "gotestsum"},
		{program{"rust", Build, true}, "cargo"},
		{program{"rust", Build, false}, "rustc"},
		{program{"c", Build, false}, "gcc g++ cc c++ clang clang++ cl ld cmake ninja meson"},
		{program{"c", Test, false}, "ctest"},
		{program{"dotnet", Build, true}, "dotnet"},
		{program{"dotnet", Build, false}, "msbuild"},
		{program{"ruby", Program, false}, "ruby"},
		{program{"ruby", Program, true}, "rake rails bundle"},
		{program{"ruby", Test, false}, "rspec"},
		{program{"php", Program, false}, "php"},
		{program{"php", Program, true}, "composer"},
		{program{"php", Test, false}, "phpunit pest"},
	} {
		for name := range strings.FieldsSeq(group.names) {
			all[name] = group.program
		}
	}
	return all
}()

var (
	aliases    = map[string]string{"mvnw": "mvn", "gradlew": "gradle", "nodejs": "node"}
	toolchains = map[string]string{"mvn": "maven", "tsc": "typescript", "vue-tsc": "typescript", "javac": "java", "py": "python"}

	// viewingTasks turn a program into a viewer.
	viewingTasks = set(`git:log git:show git:diff git:grep git:blame git:status git:reflog git:cat-file git:ls-files git:stash git:branch
		gh:issue gh:pr go:doc go:help ruff:rule ruff:linter rustc:--explain npm:view npm:help npm:outdated pip:show cargo:help`)
	tasks = map[Role]map[string]bool{
		Test:    set("test tests t spec e2e nextest verify"),
		Build:   set("build compile check typecheck type-check lint vet clippy install i ci add sync package tsc restore"),
		Server:  set("dev serve server start watch preview runserver bootrun spring-boot:run"),
		Program: set("run exec"),
	}

	launchers = set(`time timeout env nice nohup sudo exec command stdbuf xargs npx bunx pnpx uvx cross-env
		lookout:run uv:run poetry:run pipenv:run pdm:run bundle:exec pnpm:exec pnpm:dlx npm:exec yarn:exec yarn:dlx python:-m py:-m`)
)

// programName reduces "C:\Python\python3.12.exe" to "python".
func programName(word string) string {
	name := strings.ToLower(path.Base(slashed(word)))
	for _, ending := range []string{".exe", ".cmd", ".bat"} {
		name = strings.TrimSuffix(name, ending)
	}
	if base := strings.TrimRight(name, "0123456789.-"); programs[base].family != "" {
		name = base
	}
	if alias, ok := aliases[name]; ok {
		return alias
	}
	return name
}

// unwrap strips variables and launchers, down to the program that does the work.
func unwrap(words []string) (env, rest []string) {
	for len(words) > 1 {
		name := programName(words[0])
		switch variable, _, assigns := strings.Cut(words[0], "="); {
		case assigns && !strings.ContainsAny(variable, "/-"):
			env, words = append(env, words[0]), words[1:]
			continue
		case words[1] == "-m" && len(words) > 2 && programs[programName(words[2])].role == Unknown:
			return env, words // Python runs the user's own module
		case launchers[name+":"+words[1]] && len(words) > 2:
			words = words[2:]
		case launchers[name], name == "python" && path.Base(words[1]) == "manage.py":
			words = words[1:]
		default:
			return env, words
		}
		if end := slices.Index(words, "--"); name == "lookout" && end >= 0 && end < len(words)-1 {
			words = words[end:]
		}
		// The launcher's own options, and timeout's "-s INT 10".
		for len(words) > 1 && (strings.HasPrefix(words[0], "-") || isNumber(words[0]) || name == "timeout" && words[0] == strings.ToUpper(words[0])) {
			words = words[1:]
		}
	}
	return env, words
}

func isNumber(word string) bool { return word != "" && word[0] >= '0' && word[0] <= '9' }

func classify(env, words []string) call {
	name, args := programName(words[0]), words[1:]
	known, ok := programs[name]
	c := call{role: known.role, family: known.family}
	if known.family != "" {
		if c.toolchain = toolchains[name]; c.toolchain == "" {
			c.toolchain = name
		}
	}
	switch {
	case !ok && strings.ContainsAny(words[0], `/\`):
		name, c.role = strings.TrimPrefix(slashed(words[0]), "./"), Program
	case !ok:
		c.role = Tool
	case name == "node" && slices.Contains(args, "--test"):
		c.role = Test
	case name == "vitest" && len(args) > 0 && args[0] == "run":
		args = args[1:]
	case known.byTask:
		name, args, c.role = withTask(name, args, known.role)
	}
	switch {
	case known.family != "" && slices.Equal(args, []string{"--version"}),
		slices.Contains(args, "--help"), viewingTasks[name+":"+subcommand(name, args)], len(args) > 0 && viewingTasks[strings.Fields(name + " ?")[0]+":"+args[0]]:
		c.role = Viewer
	case name == "tail" && (slices.Contains(args, "-f") || slices.Contains(args, "-F")):
		c.role = Server // following a live log
	case c.role > Tool && c.role != Test && (slices.Contains(args, "--watch") || name == "tsc" && slices.Contains(args, "-w")):
		c.role = Server
	}
	c.Check = checkOf(env, name, args, c.role)
	return c
}

// subcommand skips git's "-C dir" and "--no-pager".
func subcommand(name string, args []string) string {
	for i := 0; name == "git" && i < len(args); i++ {
		if args[i] == "-C" || args[i] == "-c" {
			i++
		} else if !strings.HasPrefix(args[i], "-") {
			return args[i]
		}
	}
	return ""
}

// withTask finds the argument that names the task, and moves it and those before it into the name.
func withTask(name string, args []string, fallback Role) (string, []string, Role) {
	if len(args) > 1 && programs[name].family == "node" && (args[0] == "run" || args[0] == "run-script") {
		args = args[1:]
	}
	for _, role := range []Role{Test, Server, Build, Program} {
		for i, arg := range args {
			if arg == "--" {
				break
			}
			arg = strings.ToLower(arg)
			script, _, _ := strings.Cut(strings.TrimPrefix(arg, ":"), ":") // "test:unit"
			if tasks[role][arg] || tasks[role][script] || role == Test && strings.HasSuffix(arg, ":test") {
				kept := slices.DeleteFunc(slices.Clone(args[:i+1]), func(a string) bool { return cosmeticFlags[a] || reportingFlags[a] })
				return name + " " + strings.Join(kept, " "), args[i+1:], role
			}
			if (name == "go" || name == "cargo" || name == "dotnet") && !strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "+") {
				break // what follows "go run" belongs to the user's program
			}
		}
	}
	return name, args, fallback
}
