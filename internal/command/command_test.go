package command

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestRoles(t *testing.T) {
	for script, want := range map[string]Line{
		"cat build.log | grep -i error":       {Role: Viewer, ReadOnly: true},
		"git -C app diff HEAD":                {Role: Viewer, ReadOnly: true},
		"npx tsc --help":                      {Role: Viewer, Family: "node", ReadOnly: true},
		"sed -i s/a/b/ cart.js":               {Role: Viewer},
		"git commit -m fix":                   {Role: Chore},
		"cd api && CI=1 npm test 2>&1 | tail": {Role: Test, Family: "node", OnlyTests: true},
		"uv run pytest -q; node smoke.js":     {Role: Test, Family: "python"},
		`bash -lc "./mvnw -q compile"`:        {Role: Build, Family: "jvm"},
		"timeout -s INT 5 pnpm dev":           {Role: Server, Family: "node"},
		"go run . test":                       {Role: Program, Family: "go"},
		"curl localhost:3000":                 {Role: Tool},
	} {
		got := Parse(script, "/app")
		if got.Role != want.Role || got.Family != want.Family || got.OnlyTests != want.OnlyTests || got.ReadOnly != want.ReadOnly {
			t.Errorf("%s: got %+v, want %+v", script, got, want)
		}
	}
}

// proves reports whether exit status 0 of one line shows that all of another would pass.
func proves(passed, failed string) bool {
	checks := Parse(passed, "/app").Checks
	return !slices.ContainsFunc(Parse(failed, "/app").Checks, func(needed Check) bool {
		return !slices.ContainsFunc(checks, func(c Check) bool { return c.Decides && c.Covers(needed) })
	})
}

func TestUtilitiesAreThoseBesideTheChecks(t *testing.T) {
	for script, want := range map[string]string{
		"cat .env; cp a b && npm test | tail -5": "cat cp tail",
		"node --version && npm test":             "node",
		"cat a | grep b":                         "",
		"echo a; python -m shop.cli":             "",
	} {
		if got := strings.Join(Parse(script, "/app").Utilities, " "); got != want {
			t.Errorf("%s: got %q, want %q", script, got, want)
		}
	}
}

func TestWhatAPassProves(t *testing.T) {
	for _, c := range []struct {
		passed, failed string
		want           bool
	}{
		{"npm test", "npm run test 2>&1 | tail -20", true},
		{"npx tsc --noEmit --pretty", "tsc --noEmit", true},
		{"python -m pytest -q --tb=short", "pytest tests/test_cart.py::test_total -x", true},
		{"pytest tests", "pytest tests/test_cart.py", true},
		{"go test ./...", "go test -run TestRound ./money", true},
		{"cargo test", "cargo test parses", true},
		{"mix test", "mix test test/cart_test.exs", true},
		{"prove t", "prove -v t/cart.t", true},
		{"mvn -q test", "mvn test -Dtest=CartTest", true},
		{"cd api && npm test", "(cd /app/api; npm test)", true},
		{"npm run build && npm test && echo done", "npm test", true},
		{"set -e; make; ./server", "make", true},

		{"npm test | tail", "npm test", false},
		{"npm test; echo $?", "npm test", false},
		{"npm test || true", "npm test", false},
		{"npm test &", "npm test", false},
		{"npm test -- cart", "npm test", false},
		{"pytest -k total", "pytest", false},
		{"bats t/a.bats", "bats t", false},
		{"pytest --lf", "pytest", false},
		{"pytest --collect-only", "pytest", false},
		{"go test", "go test ./...", false},
		{"go test ./...", "go test -race ./...", false},
		{"mvn test -DskipTests", "mvn test", false},
		{"cd web && npm test", "npm test", false},
		{"npm test", "npx tsc && npm test", false},
		{"node a.js", "node b.js", false},
		{"MODE=fast npm test", "npm test", false},
		{"python - <<E\nprint(1)\nE", "python - <<E\nprint(1/0)\nE", false},
	} {
		if got := proves(c.passed, c.failed); got != c.want {
			t.Errorf("%q proves %q: got %v", c.passed, c.failed, got)
		}
	}
}

func TestQuotedArgumentsStayOneCommand(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		args := rapid.SliceOf(rapid.StringMatching(`[a-z '"$;|&()<>#\\\n]{0,8}`)).Draw(t, "args")
		if line := Parse(Quote(append([]string{"./app"}, args...)), "/app"); len(line.Checks) != 1 || !line.Checks[0].Decides {
			t.Fatalf("got %+v", line)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add("cd api && timeout 5 npx jest -t 'adds up' 2>&1 | tail; exit 1")
	f.Add("for f in *.py; do python - <<E\nimport $f\nE\ndone")
	f.Fuzz(func(t *testing.T, script string) {
		for _, check := range Parse(script, "/app").Checks {
			if !check.Covers(check) {
				t.Errorf("%+v does not cover itself", check)
			}
		}
	})
}
