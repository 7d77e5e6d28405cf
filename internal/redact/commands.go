package redact

import (
	"slices"
	"strings"
)

// passwordFlags are the options that take a password but do not say so. One that ends with a colon,
// a comma or a per cent sign takes a user, that sign and the password; one that ends with ~ has no space before its value.
// As with vendors, the search for a program starts at its bar.
var passwordFlags = []struct{ programs, flags string }{
	{"curl", "-u: --user: --proxy-user: -b --cookie"},
	{"mysql,mysqldump,mysqladmin,mari|adb,7z a,7z x,7z e", "-p~"},
	{"sshpass,mongo,mongosh,mongodump,mongorestore,mongoexport,mongoimport,twine upload,cqlsh,use|radd,use|rmod", "-p"},
	{"docker login,podman login,registry login,skopeo login,az login,oc login,cf login", "-p"},
	{"re|dis-cli", "-a AUTH auth"},
	{"sqlcmd,zip,unzip,mos|quitto_pub,mos|quitto_sub", "-P"},
	{"ssh-k|eygen", "-N -P"},
	{"plink,pscp", "-pw"},
	{"lftp", "-u,"},
	{"xfreerdp", "/p:~"},
	{"nmcli", "password"},
	{"SET PASS|WORD FOR,set pass|word for", "="},
	{"ldapsearch,ldapadd,ldapmodify", "-w"},
	{"smbclient", "-U%"},
	{"open|ssl enc,nuget push", "-k"},
	{"gh secret set", "--body -b"},
	{"ConvertT|o-SecureString", "-String"},
}

func programsWithPasswords() (all []string) {
	for _, p := range passwordFlags {
		for program := range strings.SplitSeq(p.programs, ",") {
			_, program = splitPrefix(program)
			if all = append(all, program+" "); !strings.Contains(program, " ") {
				all = append(all, program+".exe ")
			}
		}
	}
	return all
}

// shortFlagPassword matches the value of one of passwordFlags.
func shortFlagPassword(text string, at int) span {
	for _, p := range passwordFlags {
		for program := range strings.SplitSeq(p.programs, ",") {
			before, program := splitPrefix(program)
			rest, found := strings.CutPrefix(ahead(text, at, 1024), program)
			if !found || prefixLength(rest, " ", ".exe ") == 0 || !strings.HasSuffix(text[:at], before) || !startsWord(text, at-len(before)) {
				continue
			}
			rest = firstCommand(rest)
			for flag := range strings.FieldsSeq(p.flags) {
				if v := flagValue(text, at+len(program), rest, flag); !isPlaceholder(text[v.start:v.end]) {
					return secretAt(at, v.start, v.end)
				}
			}
		}
	}
	return span{}
}

// firstCommand returns text up to the next command. A backslash continues a line.
func firstCommand(text string) string {
	end := lineEnd(text, 0)
	for end < len(text) && strings.HasSuffix(text[:end], `\`) {
		end = lineEnd(text, end+prefixLength(text[end:], "\r\n", "\n", "\r"))
	}
	text = text[:end]
	for _, next := range []string{" && ", " | ", "; "} {
		text, _, _ = strings.Cut(text, next)
	}
	return text
}

// flagValue reads a flag's password from the arguments that start at offset at.
func flagValue(text string, at int, arguments, flag string) value {
	name, sign := flag, ""
	if last := len(flag) - 1; strings.IndexByte(":,%~", flag[last]) >= 0 {
		name, sign = flag[:last], flag[last:]
	}
	end := flagEnd(arguments, name)
	if end < 0 {
		return value{}
	}
	start := at + end
	if sign != "~" { // MySQL's "-p name" prompts, and names a database
		start = isBlank.skip(text, start+prefixLength(text[start:], "="))
	}
	v := readValue(text, start)
	if sign != "" && sign != "~" {
		if user, _, _ := strings.Cut(text[v.start:v.end], sign); !looksRandom(user, 20) {
			v.start = min(v.start+len(user)+1, v.end)
		}
	} else if word := text[v.start:v.end]; !v.quoted && (strings.HasPrefix(word, "-") || isCommonWord(word)) {
		return value{}
	}
	return v
}

// flagEnd returns where a flag ends in some arguments, or -1. curl's -u may end a group, as in -sSu.
func flagEnd(arguments, flag string) int {
	if i := strings.Index(arguments, " "+flag); i >= 0 {
		if end := i + 1 + len(flag); len(flag) == 2 || strings.HasSuffix(flag, ":") || prefixLength(arguments[end:], " ", "=") > 0 {
			return end
		}
	}
	for at := 0; flag == "-u"; {
		i := strings.Index(arguments[at:], " -")
		if i < 0 {
			break
		}
		if at = isLetter.skip(arguments, at+i+2); strings.HasPrefix(arguments[at-1:], "u ") {
			return at
		}
	}
	return -1
}

// lineStart looks back no further than probe.
func lineStart(text string, at int) int {
	floor := max(0, at-probe)
	return floor + strings.LastIndexAny(text[floor:at], "\r\n") + 1
}

// httpiePassword matches `http -a user:password`. It is found by its flag, as the program's name is in every address.
func httpiePassword(text string, at int) span {
	line := lineStart(text, at)
	if !slices.ContainsFunc(strings.Fields(text[line:at]), func(word string) bool { return oneOf(strings.TrimLeft(word, `"'`), "http", "https", "xh") }) {
		return span{}
	}
	return passwordAt(text, line, flagValue(text, at, ahead(text, at, probe), "-a:"))
}

// passwordOperands are the commands that take a password as one of their operands, counted from 1.
var passwordOperands = []struct {
	command string
	place   int
}{
	{" add_user ", 2}, {" change_password ", 2}, {"net user ", 2}, {"net use ", 3}, {"mc alias set ", 4}, {"bindpw ", 1}, {"rootpw ", 1},
}

func commandsWithPasswords() (all []string) {
	for _, p := range passwordOperands {
		all = append(all, p.command)
	}
	return all
}

func operandPassword(text string, at int) span {
	for _, p := range passwordOperands {
		if !strings.HasPrefix(text[at:], p.command) || p.command[0] != ' ' && !startsWord(text, at) {
			continue
		}
		// A sentence has more words, or common ones.
		if operands, _ := argumentsAt(text, at+len(p.command)); len(operands) == p.place {
			if v := operands[p.place-1]; v.quoted || !isCommonWord(text[v.start:v.end]) {
				return passwordAt(text, at, v)
			}
		}
	}
	return span{}
}

// batchPassword matches the last argument of `htpasswd -b [file] user password`.
func batchPassword(text string, at int) span {
	if operands, flags := argumentsAt(text, at+len("htpasswd")); len(operands) > 1 && strings.Contains(flags, "b") {
		return passwordAt(text, at, operands[len(operands)-1])
	}
	return span{}
}

// argumentsAt reads the rest of a command, and joins its flags.
func argumentsAt(text string, at int) (operands []value, flags string) {
	command, _, _ := strings.Cut(firstCommand(ahead(text, at, probe)), " >")
	for text = text[:at+len(command)]; at < len(text); {
		v := readValue(text, isBlank.skip(text, at))
		if word := text[v.start:v.end]; !v.quoted && (strings.HasPrefix(word, "-") || prefixLength(word, "/add", "/user:", "/domain", "/active:", "/persistent:") > 0) {
			flags += word
		} else if word != "" {
			operands = append(operands, v)
		}
		if at = v.end + quoteLength(text[v.end:]); v.end == v.start || at < len(text) && !isBlank[text[at]] {
			break
		}
	}
	return operands, flags
}

// passwordAt returns a value as a secret, unless it only stands for one.
func passwordAt(text string, evidence int, v value) span {
	if isPlaceholder(text[v.start:v.end]) {
		return span{}
	}
	return secretAt(evidence, v.start, v.end)
}

// passwordReaders take a password on their standard input.
var passwordReaders = []string{"-password-stdin", "-with-token", "sudo -S", "chpasswd", "passwd --stdin"}

// echoedPassword matches `echo VALUE | reader`.
func echoedPassword(text string, at int) span {
	line := lineStart(text, at)
	pipe := strings.LastIndexByte(text[line:at], '|')
	echo := strings.LastIndex(text[line:line+max(pipe, 0)], "echo ")
	if echo < 0 || strings.HasPrefix(text[at:], "sudo -s") {
		return span{}
	}
	start := line + echo + len("echo ")
	return passwordAt(text, line+echo, readValue(text[:line+pipe], start+prefixLength(text[start:line+pipe], "-n ", "-e ")))
}

// loginCalls take a user and a password: among them the ends of BasicAuth, DigestAuth, NetworkCredential and PasswordCredentials.
// Those that sign take their key in the same place.
var loginCalls = []string{
	"auth=(", "sicAuth(", "igestAuth(", "rkCredential(", "rdCredentials(", ".auth(", ".login(",
	"jwt.sign(", "jwt.verify(", "jwt.encode(", "jwt.decode(", "Hmac(",
}

// connectCalls take an address before those: the ends of getConnection, mysqli_connect, mysqli and PDO.
var connectCalls = []string{"etConnection(", "qli_connect(", "mysqli(", "PDO("}

func loginCallPassword(text string, at int) span {
	text = text[:min(len(text), at+probe)]
	start, before := at+prefixLength(text[at:], loginCalls...), 1
	if start == at {
		start, before = at+prefixLength(text[at:], connectCalls...), 2
	}
	v := readValue(text, start)
	for range before {
		comma := v.end + quoteLength(text[v.end:])
		v = readValue(text, isBlank.skip(text, comma+prefixLength(text[comma:], ",")))
	}
	if !v.quoted {
		return span{}
	}
	return passwordAt(text, at, v)
}
