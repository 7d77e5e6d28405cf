package redact

import (
	"bytes"
	"encoding/json/jsontext"
	"flag"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"lookout/internal/rawjson"
)

var splices = flag.Int("splices", 20_000, "how many texts TestSplicedSpellingsNeverPanic tries")

// fake makes secrets at test time, so that none is in the source.
type fake struct{ *rand.Rand }

func newFake(seed uint64) fake { return fake{rand.New(rand.NewPCG(seed, 1))} }

func (f fake) text(alphabet string, length int) string {
	text := make([]byte, length)
	for i := range text {
		text[i] = alphabet[f.IntN(len(alphabet))]
	}
	return string(text)
}

const mixed = alphanumeric + upper

func leaks(out, secret string) bool {
	for i := 0; i+8 <= len(secret); i++ {
		if strings.Contains(out, secret[i:i+8]) {
			return true
		}
	}
	return false
}

func pemMarker(which string) string { return "-----" + which + " RSA PRIVATE" + " KEY-----" }

// places are surroundings that give away the secret at §, whatever it looks like.
var places = []string{
	`PASSWORD=§`, `export DB_PASSWORD="§"`, `PGPASSWORD='§' psql`, `MYSQL_PWD=§ mysql`, `set API_TOKEN=§`, `$env:API_KEY = "§"`, `setx GH_TOKEN "§"`,
	`declare -x NPM_TOKEN="§"`, `ENV SECRET_KEY=§`, `docker run -e DB_PASS=§ app`, `SECRET_KEY_BASE=§`, `ENCRYPTION_KEY=§`, `API_KEY_2=§`, `TOKEN:=§`, `: ${DB_PASSWORD:-§}`,
	`tool --password §`, `tool --api-key=§ --v`, `tool --client-secret '§'`, `java -Dspring.datasource.password=§ -jar`, `keytool -storepass § -list`, `helm --set auth.password=§`,
	`mysql -u root -p§ shop`, `curl -u admin:§ https://example.test`, `sshpass -p § ssh host`, `redis-cli -a § ping`, `docker login -u me -p §`, `openssl rsa -passin pass:§`,
	`aws configure set aws_secret_access_key §`, `npm config set //registry.example.test/:_authToken §`, `//registry.example.test/:_authToken=§`,
	`{"password":"§"}`, `{"apiKey": "§"}`, `{'client_secret': '§'}`, `{ accessToken: '§' }`, `"{\"refresh_token\":\"§\"}"`, `{\\\"password\\\":\\\"§\\\"}`, `{&quot;password&quot;:&quot;§&quot;}`,
	`:password => "§"`, `'password' => '§',`, `password = "§"`, `const apiKey: string = "§";`, `password: str = "§"`, `token := "§"`, `User{Name:"a", Password:"§"}`, `User(name=a, password=§)`,
	`os.environ["API_KEY"] = "§"`, `setPassword("§")`, `define('DB_PASSWORD', '§');`, `#define API_KEY "§"`,
	`password: §`, `  - POSTGRES_PASSWORD=§`, "token: >-\n  §\nnext: 1", "secret: |\r  a\r\r  §\rnext: 1", "secret: |\n  a\n\n  §", "- name: DB_PASSWORD\n  value: §", "\"password\":\n  \"§\"", `db.password=§`, `db.password = §`, `db.password:§`, `密码：§`,
	`<password>§</password>`, `<wsse:Password Type="x">§</wsse:Password>`, "<password>\n  §\n</password>", `<password><![CDATA[§]]></password>`, `<add key="ApiKey" value="§"/>`, `<user password="§"/>`,
	`Server=db;User Id=sa;Password=§;Encrypt=true`, `Uid=sa;Pwd={§};`, `AccountName=a;AccountKey=§;EndpointSuffix=x`, `host=db password=§ dbname=x`, `jdbc:mysql://db/x?user=a&password=§&ssl=1`,
	`postgres://app:§@db/x`, `redis://:§@cache:6379`, `amqp:\/\/app:§@mq`, `app:§@tcp(db:3306)/x`, `jdbc:oracle:thin:scott/§@db:1521:x`, `https://example.test/?access_token=§#x`, `x%3Fapi_key%3D§%26y`,
	`Authorization: Bearer §`, `authorization: Basic §`, `Proxy-Authorization: Token §`, `-H "X-Api-Key: §"`, `PRIVATE-TOKEN: §`, `Cookie: a=1; sid=§`, `"set-cookie": ["sid=§; Path=/"]`, `map[Authorization:[Bearer §]]`,
	`machine example.test login me password §`, `CREATE USER a IDENTIFIED BY '§';`, `ALTER ROLE a WITH PASSWORD '§';`, `requirepass §`,
	"\x1b[1mpassword\x1b[0m=\x1b[32m§\x1b[0m", `\u001b[36mtoken\u001b[0m=§`, `line\nPASSWORD=§\nnext`, "password=§\r\n",
	`curl --user=me:§ x`, `curl -sSu me:§ x`, `curl.exe -u me:§ x`, `mongodump -u a -p § x`, `redis-cli AUTH §`, `ldapsearch -D cn=a -w §`, `smbclient -U me%§ //h/s`, `unzip -P § a.zip`, `7z a -p§ a.7z`,
	`helm registry login -u me -p § host`, `az login -u a -p=§`, `dotnet nuget push a -k §`, `gh secret set X --body §`, `sqlplus scott/§@db`, `signtool sign /password:§ a.exe`,
	`echo § | docker login --password-stdin`, `echo -n "§" | sudo -S ls`, `echo 'me:§' | chpasswd`, `https_proxy=me:§@proxy:80`, `?user%5Bpassword%5D=§`,
	`[('Authorization', 'Basic §')]`, `{"api_keys":["a", "§"]}`, `auth=('me', '§')`, `HTTPBasicAuth(user, "§")`, `let token: &str = "§";`, `password <- "§"`, `**Password:** §`, `API Key: §`, `Unseal Key 1: §`,
	`<add value="§" key="ApiKey" />`, `<entry key="password">§</entry>`, `<string name="api_key">§</string>`, `<key>Password</key><string>§</string>`, `&lt;password&gt;§&lt;/password&gt;`,
	`\u003cpassword\u003e§\u003c/password\u003e`, `IDENTIFIED WITH mysql_native_password BY '§';`, `masterauth §`, `WIFI_PSK=§`, `DB_CREDS=me:§`, `APPKEY=§`, `DBPASS=§`, `adminpwd=§`, `口令：§`,
	`Error: could not log in with password: § for me`, `A temporary password is generated for root@localhost: §`, `SecretStr('§')`, `api_key=SecretStr("§")`, `token: SecretStr = pydantic.SecretStr('§')`,
	`lftp -u me,§ host`, `ssh-keygen -t ed25519 -N '§' -f k`, `nmcli dev wifi connect Home password §`, `mosquitto_pub -u me -P § -t a`, `cqlsh -u me -p §`, `xfreerdp /u:me /p:§ /v:host`,
	`plink -pw § me@host`, `useradd -p § me`, `SET PASSWORD FOR me = '§';`, `net use Z: \\host\s /user:me §`, `net user me § /add`, `rabbitmqctl add_user me §`, `mc alias set m http://h:9000 me §`, `bindpw §`,
	`db.auth("me", "§")`, `NetworkCredential("me" "§")`, `smtp.login(user, '§')`, `DriverManager.getConnection(url, "sa", "§")`, `mysqli_connect("db", "root", "§")`, `new PDO($dsn, "root", "§");`,
	`ConvertTo-SecureString "§" -AsPlainText -Force`, `db.example.test:5432:shop:app:§`, `jwt.sign(claims, '§')`, `createHmac("sha256", "§")`,
	`variable "db_password" { default = "§" }`, "variable \"api_token\" {\n  description = \"No default in CI\"\n  default     = \"§\"\n}",
	`htpasswd -bc .htpasswd me §`, `htpasswd -nb -C 10 me '§' > file`, `http -a me:§ GET x`, `https POST x -a 'me:§'`, `http --auth me:§ x`,
}

// generatedPlaces only give away a secret that looks generated.
var generatedPlaces = []string{
	`key=§`, `auth: §`, `?sig=§&x=1`, `callback?code=§&state=1`, `X-Amz-Signature=§`, `JSESSIONID=§`, `PHPSESSID=§`, `GITHUB_PAT=§`, `https://§@example.test/repo.git`, `Bearer §`,
	`Your API key is §`, `Incorrect API key provided: §.`, `https://hooks.slack.com/services/T1/B2/§`, `https://discord.com/api/webhooks/1/§`, `https://api.telegram.org/bot1:§/x`,
	pemMarker("BEGIN") + "\n§\n§\n" + pemMarker("END"), pemMarker("BEGIN") + `\n§\n§\n` + pemMarker("END"), pemMarker("BEGIN") + "\n§\n§", "§\n§\n" + pemMarker("END"),
	"1 | " + pemMarker("BEGIN") + "\n2 | §\n3 | " + pemMarker("END"), "eyJhbGciOiJub25lIn0.§.§",
	`JWT_SECRET_V2=§`, `DB_PASSWORD_READONLY=§`, `TOKEN_GITHUB: §`, `{"apiKeyBackup": "§"}`, `?jwt=§`, `BEARER=§`, `STORAGE_SAS=§`, `OTP_SEED=§`, `vault login §`, `postgres%3A%2F%2Fa%3A§%40db`,
	`cargo login §`, `username me password 7 §`, `enable secret 5 §`, `snmp-server community § RO`,
	`| password | § |`, `password -> §`, `process.env.API_KEY || '§'`, `Password is: §`, `invalid api key "§"`, `数据库密码为 §`, `PASS=§`, `AUTH_SALT=§`, `pepper: §`,
}

// forms redacts text in each way that it can arrive.
var forms = map[string]func(string) string{
	"text":                      String,
	"bytes":                     func(text string) string { return copied(text, 1) },
	"JSON":                      func(text string) string { return JSON(`{"output":` + quote(text) + `}`) },
	"JSON with escaped slashes": func(text string) string { return JSON(strings.ReplaceAll(quote(text), "/", `\/`)) },
}

func quote(text string) string { return string(rawjson.AppendQuoted(nil, text)) }

func copied(text string, chunk int) string {
	var pieces []io.Reader
	for ; text != ""; text = text[min(chunk, len(text)):] {
		pieces = append(pieces, strings.NewReader(text[:min(chunk, len(text))]))
	}
	var out bytes.Buffer
	_ = Copy(&out, io.MultiReader(pieces...)) // neither end can fail
	return out.String()
}

func checkMasked(t *testing.T, template, secret string) bool {
	t.Helper()
	text := "before\n" + strings.ReplaceAll(template, "§", secret) + "\nafter it\n"
	for form, redact := range forms {
		if out := redact(text); leaks(out, secret) || !strings.Contains(out, "after it") {
			t.Errorf("%q as %s: %q", template, form, out)
			return false
		}
	}
	if once := String(text); String(once) != once {
		t.Errorf("%q changes again: %q, %q", template, once, String(once))
		return false
	}
	return true
}

func TestSurroundingsGiveSecretsAway(t *testing.T) {
	f := newFake(1)
	for _, place := range places {
		_ = checkMasked(t, place, f.text(mixed, 20)) && checkMasked(t, place, f.text(lower, 12)) && checkMasked(t, place, f.text(digits, 10)) &&
			checkMasked(t, place, f.text(upper, 1)+f.text(lower, 7)+"!"+f.text(digits, 2)+"^"+f.text(lower, 8))
	}
	for _, place := range generatedPlaces {
		for range 10 {
			checkMasked(t, place, f.text(mixed, 40))
		}
	}
}

func TestEveryVendorPrefix(t *testing.T) {
	f := newFake(2)
	for _, v := range vendors {
		for prefix := range strings.FieldsSeq(strings.ReplaceAll(v.prefixes, "|", "")) {
			body := f.text(mixed, 40)
			if !v.body['a'] {
				body = f.text(upper+digits, 16)
			}
			for _, place := range []string{"using " + prefix + "§ now", `"a\n` + prefix + `§"`, prefix[:2] + "\x1b[0m" + prefix[2:] + "§"} {
				checkMasked(t, place, body)
			}
			if found := Find("x " + prefix + body + "."); len(found) != 1 || found[0].Start != 2 || found[0].End != 2+len(prefix+body) || found[0].Kind != v.kind {
				t.Errorf("%s: found %v", prefix, found)
			}
		}
	}
}

func TestOrdinaryTextStays(t *testing.T) {
	for _, text := range []string{
		`{"tokens":1532,"input_tokens":900,"max_tokens":5,"author":"dev","keyboard":"us","token_count":3}`, `tokens: 1200`, `author=someone`, `monkey=banana`, `bypass=true`,
		`run cargo login first`, `ConvertTo-SecureString $plain -AsPlainText`, `2001:db8:5432:ab:cd:ef`, `127.0.0.1:5432:5432`, `jwt.sign(claims, secret)`,
		`variable "db_password" { type = string }`, `variable "region" { default = "eu-west" }`,
		`SyntaxError: Unexpected token '}' in JSON`, `Unexpected token: name`, `error: unexpected token: )`, `KeyError: 'password'`, `Error: invalid token`, `token: expired`, `Error: API key is missing`,
		`FATAL: password authentication failed for user "app"`, `Access denied for user 'root'@'localhost' (using password: YES)`, `password: must be at least 8 characters`, `Enter password: `,
		`The password is incorrect`, `Authorization: required`, `Authorization header is missing`, `Missing Bearer token in request`, `secret "db-credentials" not found`, `duplicate key value violates unique constraint "users_pkey"`,
		`src/auth/token.ts(12,5): error TS2322`, `src/token.go:12:5: undefined: x`, `at Object.getToken (/app/auth.js:10:5)`, `tests/test_auth.py::test_password_reset PASSED`, `--- PASS: TestToken (0.00s)`, `# pass 12`, `PASS src/auth.test.ts`,
		`Property 'apiKey' does not exist on type 'Config'.`, `def login(user: str, password: str):`, `password: string;`, `token = get_token(user)`, `token = self.token`, `if password == "":`, `const token = await fetchToken();`,
		`connect(user=user, password=password)`, `API_KEY=$API_KEY`, `password: ${DB_PASSWORD}`, `token: ${{ secrets.TOKEN }}`, `--token <TOKEN>`, `--password-stdin`, `password_file=/run/secrets/db`, `PWD=/home/dev/shop`, `OLDPWD=/home/dev`,
		`exit code=1`, `key=value`, `Key (email)=(a@example.test) already exists.`, `use of undeclared type token::Kind`, `required by auth-token@1.2.3`, `"jsonwebtoken": "^9.0.2",`, `"js-tokens": "^4.0.0"`, `"cookie": "0.7.1",`,
		`commit 9fceb02d0ae598e95dc970b74767f19372d61af8`, `request 3f2b8c1e-7a44-4c1d-9e0b-5d6a7c8e9f01 finished`, `https://docs.example.test:8443/guide/secrets?page=2`, `https://example.test/@scope/pkg`, `ssh://git@example.test/a.git`,
		`npm_config_user_agent=npm/10`, `task-runner-with-a-long-name-sk-something`, `mysql -u root -p shop`, `-----BEGIN CERTIFICATE-----`, `expected a line like ` + pemMarker("BEGIN") + ` here`,
		`auth_test.go:12: token: got 3, want 4`, `ok  	example.test/internal/auth	0.012s`, `failed to get token: connection refused`, `Error: could not read secret: no such file or directory`, `auth: connection refused`,
		"error: unexpected token: `;`", `run.sh: line 3: DB_PASSWORD: unbound variable`, `secrets "my-secret-v2" not found`, `error reading password: inappropriate ioctl for device`,
		`failed to load credentials: NoCredentialProviders: no valid providers`, `failed to parse private key: asn1: structure error`, `InvalidToken: Signature verification failed`,
		`{"password":["This field is required."]}`, `token: Option<String>,`, `secret: &[u8],`, `self.token = token`, `next_token: 15`, `usage: app [--api-key API_KEY]`, `token->kind`, `sh: 1: TOKEN: TOKEN is required`, `DB_PASSWORD: parameter null or not set`,
		`Fatalf("no private key: %v", err)`, `def connect(token=None):`, `token := next`, `case "Cookie", "Accept":`,
		`GOOGLE_APPLICATION_CREDENTIALS=/home/dev/key.json`, `TOKEN_URL=https://example.test/oauth2/v2/t0k3n`, `SECRET_NAME=prod-db-2027`, `secret_id: 3f2b8c1e7a444c1d`, `password_min_length=12`,
		`token_store_test.go:42: 0xc000123abc`, `echo $PASSWORD | docker login --password-stdin`, `auth=(user, password)`, `gzip -P a`, `PASS=12`, `net user me /add`, `the net use of memory is high`, `dotnet user secrets list`, `net use Z: \\host\s /user:me *`, `def add_user (name, role)`, `app.login(user, password)`, `getConnection(url, user, password)`, `ssh-keygen -N '' -f k`, `htpasswd -c .htpasswd someone`, `cp -a host:/srv .`, `http -a someone x`, `salt: installed`, `SecretStr('**********')`, `<button name="password">Show</button>`,
	} {
		if got := String(text + "\n"); got != text+"\n" {
			t.Errorf("%s became %s", text, got)
		}
	}
}

func TestJSON(t *testing.T) {
	for in, want := range map[string]string{
		`{"a":{"b":[{"password":"x"}]},"tokens":3,"keyboard":"us","author":"me"}`: `{"a":{"b":[{"password":"§"}]},"tokens":3,"keyboard":"us","author":"me"}`,
		`{"key":"x", "auth" : {"user":"a"},"api_key":12,"credentials":["a"]}`:     `{"key":"§", "auth" : "§","api_key":"§","credentials":"§"}`,
		`{"tokenOfBot":"a1B2c3D4e5F6","token_kind":"name"}`:                       `{"tokenOfBot":"§","token_kind":"name"}`,
		`{"pwd":"x"}`:                                 `{"pwd":"§"}`,
		`{"dbPw":"x"}`:                                `{"dbPw":"§"}`,
		`{"key2":"x"}`:                                `{"key2":"§"}`,
		`{"p\u0061ssword":"x"}`:                       `{"p\u0061ssword":"§"}`,
		`{"token":null,"secret":false}`:               `{"token":null,"secret":false}`,
		`{"token":"a","token":"b"}`:                   `{"token":"§","token":"§"}`,
		`{"PASSWORD=abcdef":1}`:                       `{"PASSWORD=§":1}`,
		`[{"value":"x","name":"DB_PASSWORD"}]`:        `[{"value":"§","name":"DB_PASSWORD"}]`,
		`[{"name":"PORT","value":"80"},"token"]`:      `[{"name":"PORT","value":"80"},"token"]`,
		`[["Authorization","x y"],["Accept","*/*"]]`:  `[["Authorization","§"],["Accept","*/*"]]`,
		`["tool","--password","two words","--quiet"]`: `["tool","--password","§","--quiet"]`,
		`["az","login","-p","x1","--q"]`:              `["az","login","-p","§","--q"]`,
		`["curl","-u","me:abc","x"]`:                  `["curl","-u","me:§","x"]`,
		`["htpasswd","-b","f","me","abc1"]`:           `["htpasswd","-b","f","me","§"]`,
		"[\"mysql\",\n\t\"-pabc1\"]":                  "[\"mysql\",\n\t\"-p§\"]",
		`password=abc {`:                              `"password=§ {"`,
	} {
		if got, want := JSON(in), strings.ReplaceAll(want, "§", Mask); got != want {
			t.Errorf("%s: got %s, want %s", in, got, want)
		}
	}
}

func TestFindJSON(t *testing.T) {
	token := "ghp_" + newFake(3).text(mixed, 36)
	var found []string
	FindJSON([]byte(`{"key":"Enter","password":"a\"b","out":"x `+token+`"}`), func(kind, secret string) { found = append(found, kind, secret) })
	if got, want := strings.Join(found, "|"), `password|a"b|GitHub token|`+token; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// The search for literals must never spare a text that the walk would change.
func TestChunkingChangesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		lines := rapid.SliceOfN(rapid.SampledFrom(append(generatedPlaces[:len(generatedPlaces):len(generatedPlaces)], places...)), 1, 6).Draw(t, "lines")
		text := strings.ReplaceAll(strings.Join(lines, "\nplain words.\n"), "§", newFake(4).text(mixed, 40))
		if got, want := copied(text, rapid.IntRange(1, 90).Draw(t, "chunk")), String(text); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

// Halves of different spellings meet the rules' edges far sooner than random bytes do.
func TestSplicedSpellingsNeverPanic(t *testing.T) {
	f, all := newFake(7), slices.Concat(places, generatedPlaces)
	for range *splices {
		var text string
		for range 1 + f.IntN(3) {
			place := strings.ReplaceAll(all[f.IntN(len(all))], "§", f.text(mixed, f.IntN(3)*9))
			text += place[f.IntN(len(place))*f.IntN(2):]
			text = text[:len(text)-f.IntN(len(text))*f.IntN(2)]
		}
		if out := JSON(quote(text)); !jsontext.Value(out).IsValid(jsontext.AllowInvalidUTF8(true)) {
			t.Fatalf("%q became %q", text, out)
		}
		String(text)
	}
}

func TestEndlessLine(t *testing.T) {
	secret := newFake(5).text(mixed, 30)
	text := strings.Repeat(strings.Repeat("word ", 200)+"password="+secret+" ", 3000)
	if got := copied(text, 70_001); got != String(text) || leaks(got, secret) {
		t.Error("a secret was cut in two")
	}
}

func FuzzRedact(f *testing.F) {
	for _, place := range append(generatedPlaces[:len(generatedPlaces):len(generatedPlaces)], places...) {
		f.Add(strings.ReplaceAll(place, "§", "aB3dE5fG7hI9jK1mN2pQ4rS6tU8v"))
	}
	f.Fuzz(func(t *testing.T, text string) {
		end := 0
		for _, s := range Find(text) {
			if s.Start < end || s.End <= s.Start || s.End > len(text) {
				t.Fatalf("bad span %v in %q", s, text)
			}
			end = s.End
		}
		copied(text, 7)
		lenient := []jsontext.Options{jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)}
		if out := JSON(text); jsontext.Value(text).IsValid(lenient...) && !jsontext.Value(out).IsValid(lenient...) {
			t.Errorf("%q became %q", text, out)
		}
	})
}

func TestLongValuesAreMaskedWhole(t *testing.T) {
	secret := newFake(6).text(mixed, 100_000)
	for _, place := range []string{"TOKEN=§ x", `token: "§" x`, "Cookie: a=§", "Bearer §"} {
		if out := String(strings.ReplaceAll(place, "§", secret)); len(out) > 100 {
			t.Errorf("%s: %d bytes are left", place, len(out))
		}
	}
}

func TestPlainLinesPassAtOnce(t *testing.T) {
	for _, text := range []string{"ok\n", "done\n\n", "usage: tool <token>\n  --a b\n  --c d\n"} {
		if cut := safeCut(text); cut != len(text) {
			t.Errorf("%q is held back", text[cut:])
		}
	}
}

// BenchmarkRepeats shows that text made of one near miss is still read in linear time.
func BenchmarkRepeats(b *testing.B) {
	for _, unit := range []string{"plain words. ", "key=", "token=$", `key="`, "a://b", "Bearer ", "bearer%20", "curl ", "<token>", "eyJa", "sk-a", "AKIAa", "hooks.slack.com/services/", "cookie:", "key: |\n", pemMarker("BEGIN"), pemMarker("END"), "\x1b[1",
		"zip -a ", "echo $A | chpasswd ", `<a name="token"`, `token:["",`, "auth=(", "%3A%2F%2F", "token&gt;", "token -> "} {
		text := strings.Repeat(unit, 1<<19/len(unit))
		b.Run(unit, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				String(text)
			}
		})
	}
}

// BenchmarkFirstUse is what every process pays once.
func BenchmarkFirstUse(b *testing.B) {
	for b.Loop() {
		newLiterals()
	}
}
