package detect_test

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"lookout/internal/detect"
	"lookout/internal/detect/corpus"
)

// These formats come from platforms and tools that the labelled output lacks. The samples are written by the tools' rules, not captured.
func TestFormatsWithoutCapturedOutput(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ dir, output, want string }{
		"Spring Boot report": {"/app", `
***************************
APPLICATION FAILED TO START
***************************

Description:

Web server failed to start. Port 9090 was already in use.

Action:

Stop the other process.
`, "APPLICATION_STARTUP||9090|Web server failed to start. Port 9090 was already in use."},
		"Spring Boot missing bean": {"/app", `APPLICATION FAILED TO START
***************************

Description:

Field clock in com.shop.Till required a bean of type 'java.time.Clock' that could not be found.
`, "SPRING_IOC||0|Field clock in com.shop.Till required a bean of type 'java.time.Clock' that could not be found."},
		"MyBatis without frames": {"/app", `org.springframework.jdbc.BadSqlGrammarException:
### Error updating database.  Cause: java.sql.SQLSyntaxErrorException: Unknown column 'sku' in 'field list'
### The error occurred while setting parameters
`, "MYBATIS||0|SQLSyntaxErrorException: Unknown column 'sku' in 'field list'"},
		"Redis": {"/app", `org.springframework.data.redis.RedisConnectionFailureException: Unable to connect to Redis
	at com.shop.Stock.count(Stock.java:21) ~[classes/:na]
Caused by: io.lettuce.core.RedisConnectionException: Unable to connect to localhost:6380
	at io.lettuce.core.RedisClient.connect(RedisClient.java:215) ~[lettuce-core.jar:6.3]
`, "REDIS|Stock.java:21|6380|RedisConnectionException: Unable to connect to localhost:6380"},
		"Spring MVC": {"/app", "10:00:00 WARN DefaultHandlerExceptionResolver : Resolved [org.springframework.web.bind.MissingServletRequestParameterException: No 'id']\n",
			"HTTP||0|MissingServletRequestParameterException: No 'id'"},
		"dotnet test": {"/app", `  Failed Shop.Tests.TillTests.Adds [4 ms]
  Error Message:
   Assert.Equal() Failure: Values differ
Expected: 3
Actual:   4
  Stack Trace:
     at Shop.Tests.TillTests.Adds() in /app/Tests/TillTests.cs:line 14
`, "TEST_FAILURE|Tests/TillTests.cs:14|0|Assert.Equal() Failure: Values differ"},
		"Node on Windows": {`C:\Users\dev\My Shop`, "TypeError: x is not a function\r\n    at pay (c:\\Users\\dev\\My Shop\\src\\till.js:3:5)\r\n",
			"NODE_RUNTIME|src/till.js:3:5|0|TypeError: x is not a function"},
		"Python on Windows": {`D:\shop`, `Traceback (most recent call last):
  File "D:\shop\till.py", line 8, in pay
  File "C:\Python313\Lib\json\decoder.py", line 361, in raw_decode
ValueError: bad
`, "PYTHON_RUNTIME|till.py:8|0|ValueError: bad"},
		"MSVC in Chinese": {`D:\shop`, `D:\shop\till.cpp(7,5): error C2065: “total”: 未声明的标识符 [D:\shop\till.vcxproj]` + "\n",
			"BUILD_FAILURE|till.cpp:7:5|0|C2065: “total”: 未声明的标识符"},
		"gcc in Chinese": {"/app", "till.c:7:5: 错误：‘total’未声明\n", "BUILD_FAILURE|till.c:7:5|0|‘total’未声明"},
		"Windows PowerShell": {`D:\shop`, `Get-Item : Cannot find path 'D:\shop\none' because it does not ex
ist.
At D:\shop\pack.ps1:4 char:1
+ Get-Item none
+ ~~~~~~~~~~~~~
    + CategoryInfo          : ObjectNotFound: (D:\shop\none:String) [Get-Item], ItemNotFoundException
    + FullyQualifiedErrorId : PathNotFound,Microsoft.PowerShell.Commands.GetItemCommand
`, `SHELL|pack.ps1:4:1|0|ItemNotFoundException: Cannot find path 'D:\shop\none' because it does not exist.`},
		"systemd's journal": {"/app", "Mar 14 10:00:00 box java[812]: java.sql.SQLException: No such user\nMar 14 10:00:00 box java[812]:     at com.shop.Till.open(Till.java:9)\n",
			"DATABASE|Till.java:9|0|SQLException: No such user"},
		"Docker's summary": {"/app", "------\n > [build 3/3] RUN ./pack:\n0.312 nothing to pack\n------\nERROR: failed to solve: process \"./pack\" did not complete successfully\n",
			"UNKNOWN||0|nothing to pack"},
		"Yarn 4": {"/app", "➤ YN0082: │ till@npm:9.0.0: No candidates found\n➤ YN0000: └ Completed\n➤ YN0000: · Failed with errors in 0s 90ms\n",
			"BUILD_FAILURE||0|YN0082: till@npm:9.0.0: No candidates found"},
		"MSVC's linker": {`D:\shop`, "1>till.obj : error LNK2019: unresolved external symbol pay\n1>till.exe : fatal error LNK1120: 1 unresolved externals\n",
			"BUILD_FAILURE||0|LNK2019: unresolved external symbol pay"},
		".NET in Chinese": {`D:\shop`, "System.NullReferenceException: 没有对象\n   在 Shop.Till.Pay() 位置 D:\\shop\\Till.cs:行号 18\n",
			"DOTNET_RUNTIME|Till.cs:18|0|NullReferenceException: 没有对象"},
		"Gradle, cut off": {"/app", "* What went wrong:\nExecution failed for task ':pack'.\n> Nothing to pack.\n", "BUILD_FAILURE||0|Nothing to pack."},
		"Spring Boot's missing method": {"/app", `APPLICATION FAILED TO START

Description:

A method is missing. The call came from here:

    com.shop.Till.open(Till.java:31)
`, "APPLICATION_STARTUP|Till.java:31|0|A method is missing. The call came from here: com.shop.Till.open(Till.java:31)"},
		"a cause as the message": {"/app", "java.util.concurrent.CompletionException: java.io.IOException: Till is shut\n\tat com.shop.Till.pay(Till.java:4)\n",
			"JAVA_RUNTIME|Till.java:4|0|IOException: Till is shut"},
		"Java's launcher in Chinese": {"/app", "错误: 没有主类 Till\n原因: java.lang.ClassNotFoundException: Till\n", "MODULE_RESOLUTION||0|ClassNotFoundException: Till"},
		"Gradle without a reason": {"/app", "e: file:///app/Till.kt:3:5 No such name\n\n* What went wrong:\nExecution failed for task ':compileKotlin'.\n",
			"BUILD_FAILURE|Till.kt:3:5|0|No such name"},
		"MSBuild without a code": {"/app", "/app/Till.csproj : error : The SDK is too old. [/app/Till.csproj]\nDone.\n", "BUILD_FAILURE|Till.csproj|0|The SDK is too old."},
		"PowerShell in Chinese, without a place": {`D:\shop`, "不能运行这个\n脚本。\n    + CategoryInfo          : SecurityError: (:) []，PSSecurityException\n    + FullyQualifiedErrorId : UnauthorizedAccess\n",
			"SHELL||0|PSSecurityException: 不能运行这个脚本。"},
		"a chain in one log line": {"/app", "10:00:00.1 ERROR no rows: x.Wrapper: bad; nested exception is java.sql.SQLException: No table\n", "DATABASE||0|SQLException: No table"},
		"stderr through WildFly's logger": {"/app", "10:02:11,402 ERROR [stderr] (task-1) java.lang.IllegalStateException: no till\n10:02:11,402 INFO  [org.jboss.as] (main) other\n" +
			"10:02:11,403 ERROR [stderr] (task-1) \tat com.shop.Till.open(Till.java:14)\n10:02:11,403 ERROR [stderr] (task-2) \tat com.shop.Other.run(Other.java:1)\n" +
			"10:02:11,404 ERROR [stderr] (task-1) Caused by: java.io.IOException: jammed\n10:02:11,404 ERROR [stderr] (task-1) \tat com.shop.Drawer.pull(Drawer.java:8)\n",
			"JAVA_RUNTIME|Drawer.java:8|0|IOException: jammed"},
		"logcat": {"/app", "01-08 10:02:11.402  812  812 E AndroidRuntime: java.lang.NullPointerException: no cart\n01-08 10:02:11.402  812  812 E AndroidRuntime: \tat com.shop.Main.onCreate(Main.kt:22)\n",
			"JAVA_RUNTIME|Main.kt:22|0|NullPointerException: no cart"},
		"brief logcat": {"/app", "W/System.err( 812): java.io.IOException: closed\nW/System.err( 812): \tat com.shop.Net.read(Net.java:5)\n", "JAVA_RUNTIME|Net.java:5|0|IOException: closed"},
		"stderr through WebSphere's logger": {"/app", "[1/8/27 10:02:11:402 UTC] 0000005a SystemErr     R java.lang.ArithmeticException: / by zero\n" +
			"[1/8/27 10:02:11:402 UTC] 0000005a SystemErr     R \tat com.shop.Tax.rate(Tax.java:3)\n", "JAVA_RUNTIME|Tax.java:3|0|ArithmeticException: / by zero"},
		"PowerShell's syntax errors": {`D:\shop`, "At D:\\shop\\a.ps1:3 char:14\n+ if ($x -eq 1 {\n+              ~\nUnexpected token '{'.\nAt D:\\shop\\a.ps1:9 char:1\n+ }\n+ ~\nMissing ')'.\n" +
			"    + CategoryInfo          : ParserError: (:) [], ParseException\n    + FullyQualifiedErrorId : UnexpectedToken\n",
			"SHELL|a.ps1:3:14|0|Unexpected token '{'.\nSHELL|a.ps1:9:1|0|ParseException: Missing ')'."},
		"cmd": {`D:\shop`, "'vite' is not recognized as an internal or external command,\r\noperable program or batch file.\r\n",
			"SHELL||0|'vite' is not recognized as an internal or external command,"},
	} {
		var got []string
		for _, f := range (corpus.Case{Dir: c.dir, ExitCode: 1}).Scan(c.output).Findings {
			got = append(got, fmt.Sprintf("%s|%s|%d|%s", f.Category, f.Place(), f.Port, f.Summary))
		}
		if !slices.Equal(got, strings.Split(c.want, "\n")) {
			t.Errorf("%s:\n got %q\nwant %q", name, got, c.want)
		}
	}
}

// Behind a pipe the exit status is 0, and the faults themselves may have been cut off.
func TestTheEndOfAFailedRunGivesOneCard(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ command, output, want string }{
		{"npx jest | tail -3", "Test Suites: 1 failed, 1 total\nTests:       2 failed, 2 total\nTime:        1 s\n", "Tests: 2 failed, 2 total"},
		{"npx jest | tail -2", "Test Suites: 1 passed, 1 total\nTests:       2 passed, 2 total\n", ""},
		{"go test ./... | tail -2", "FAIL\tshop/till\t0.1s\nFAIL\n", "FAIL shop/till 0.1s"},
		{"gradle build | tail -2", "BUILD FAILED in 3s\n2 actionable tasks: 2 executed\n", "BUILD FAILED in 3s"},
		{"mvn test | tail -3", "[ERROR] Re-run Maven using the -X switch\n[ERROR] \n[ERROR] [Help 1] a page\n", "The command failed"},
		{"python till.py 2>&1 | tail", "python: can't open file 'till.py'\n", "python: can't open file 'till.py'"},
	} {
		var got []string
		for _, f := range (corpus.Case{Command: c.command, Dir: "/app"}).Scan(c.output).Findings {
			got = append(got, f.Summary)
		}
		if strings.Join(got, "\n") != c.want {
			t.Errorf("%s: got %q, want %q", c.command, got, c.want)
		}
	}
}

func TestWhatFingerprintsIgnore(t *testing.T) {
	t.Parallel()
	printOf := func(message string) string {
		return corpus.Case{Dir: "/app", ExitCode: 1}.Scan("Error: " + message + "\n    at pay (/app/till.js:3:5)\n").Findings[0].Fingerprint
	}
	for _, pair := range [][2]string{
		{"connect ECONNREFUSED 127.0.0.1:80", "connect ECONNREFUSED ::1:5432"},
		{"GET http://localhost:80/a failed", "GET http://localhost:3001/a failed"},
		{"no file /tmp/tmpk3j_a9/in.csv", "no file /tmp/tmpzzqqab/in.csv"},
		{"no file /tmp/tmpk3j_a9.csv", "no file /var/folders/xy/T/tmpzzqqab.csv"},
		{"pid 77 left after 12ms", "pid 80312 left after 1.25s"},
		{"lost 3f2b8c1e-9d4a-4e6b-8a77-0c5d1e2f3a4b", "lost abcdefab-1111-4fab-bcde-123456789012"},
		{"stale at 2026-03-14T10:00:00.123Z", "stale at 2027-11-02T23:59:01.004Z"},
		{"no chunk index-Bq3xZk9A.js", "no chunk index-DxYwPlmn.js"},
		{"bad Till@1b6d3586 at 0x7f58", "bad Till@abcdef at 0xc000012"},
	} {
		if printOf(pair[0]) != printOf(pair[1]) {
			t.Errorf("%q and %q differ", pair[0], pair[1])
		}
	}
	for _, pair := range [][2]string{
		{"status 404", "status 500"}, {"no route /api/users", "no route /api/orders"}, {"no column address1", "no column address2"},
		{"no file /app/a/index.js", "no file /app/b/index.js"}, {"no module utf-8", "no module utf-16"},
		{"no module user-profile.js", "no module user-settings.js"}, {`got {"a":1}`, `got {"a":2}`},
	} {
		if printOf(pair[0]) == printOf(pair[1]) {
			t.Errorf("%q and %q are the same", pair[0], pair[1])
		}
	}
}

// Each flood is far longer than anything that the scanner holds, and is followed by a real error.
func TestFloodsTakeBoundedMemory(t *testing.T) {
	for name, line := range map[string]func(int) string{
		"one line":      func(int) string { return strings.Repeat("error at ", 100) },
		"binary":        func(i int) string { return fmt.Sprintf("\x00\xff\x1b]%c\x1b[%d", i, i) },
		"Java frames":   func(int) string { return "\tat com.shop.Till.pay(Till.java:5)\n" },
		"Python frames": func(int) string { return "  File \"till.py\", line 5, in pay\n" },
		"pytest titles": func(int) string { return "_____ test_pay _____\n" },
		"Bun sources":   func(int) string { return "1 | pay()\n    ^\nerror: declined\n" },
		"Deno titles":   func(int) string { return "pays => ./till.ts:1:1\nerror: declined\n" },
		"Go results":    func(i int) string { return fmt.Sprintf("--- FAIL: TestPay%d (0.00s)\n", i%50) },
		"distinct names": func(i int) string {
			return fmt.Sprintf("a.ts(1,1): error TS2304: Cannot find name 'v%d'. %s\n", i, strings.Repeat("x", 300))
		},
	} {
		var before, after runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&before)
		scanner := detect.New(detect.Options{})
		for i, size := 0, 0; size < 3<<20; i++ {
			text := line(i)
			scanner.WriteString(text)
			size += len(text)
		}
		scanner.WriteString("\n===== end =====\nz.c:1:1: error: the real one\n")
		findings := scanner.Finish(nil).Findings
		runtime.GC()
		runtime.ReadMemStats(&after)
		runtime.KeepAlive(scanner)
		if grown := int64(after.HeapAlloc) - int64(before.HeapAlloc); grown > 6<<20 || len(findings) > detect.MaxFindings || findings[len(findings)-1].File != "z.c" {
			t.Errorf("%s: %d findings in %d bytes", name, len(findings), grown)
		}
	}
}

func TestPlacesThatAreNoErrors(t *testing.T) {
	t.Parallel()
	const warned = "ring.cpp:4:26:   required from here\nring.cpp:2:3: warning: unused variable 'n'\n"
	for name, c := range map[string]struct {
		output string
		exit   int
		want   string
	}{
		"a warning's notes":   {warned + "cannot open the ring\n", 1, "cannot open the ring|"},
		"a crash after them":  {"ring.c:1:5: size\n", 139, "Segmentation fault|"},
		"an error after them": {"ring.c:1:5: size\nfatal: no space left\n", 1, "no space left|"},
		"a list long before":  {"ring.c:1:5: size\n" + strings.Repeat("step\n", 20) + "upload failed\n", 1, "upload failed|"},
		"a log with places":   {"sync.lua:9: error budget is 3\nupload failed\n", 1, "upload failed|"},
		"what grep found":     {"api.ts:12:  error[key] = reason\nrun.sh:3:error[0]=1\nupload failed\n", 1, "upload failed|"},
		"a host and port":     {"db.example.com:443: connection refused\n", 1, "db.example.com:443: connection refused|"},
		"a service and port":  {"error: cannot reach orders.db:5432\n", 1, "cannot reach orders.db:5432|"},
		"a time of day":       {"10:15:30: upload failed\n", 1, "10:15:30: upload failed|"},
	} {
		var got []string
		for _, f := range (corpus.Case{Command: "./job", Dir: "/app", ExitCode: c.exit}).Scan(c.output).Findings {
			got = append(got, f.Summary+"|"+f.Place())
		}
		if !slices.Equal(got, []string{c.want}) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAnErrorThatIsNothingGivesNoCard(t *testing.T) {
	t.Parallel()
	for _, line := range []string{"{ error: null, rows: 3 }", "{ error: undefined }", "error: <nil>", "error: None"} {
		if found := (corpus.Case{Command: "./job | tail", Dir: "/app"}).Scan(line + "\n").Findings; len(found) > 0 {
			t.Errorf("%s: got %q", line, found[0].Summary)
		}
	}
}
