package redact

import (
	"strings"
	"unicode/utf8"
)

var isAuthority = func() *class {
	var c class
	for b := '!'; b < 256; b++ {
		c[b] = !strings.ContainsRune("\"<>`\\", b)
	}
	return &c
}()

// urlPassword matches the password in scheme://user:password@host, or a token in the place of the user.
func urlPassword(text string, at int) span {
	start := at + prefixLength(text[at:], "://", `:\/\/`)
	rest := ahead(text, start, 512)
	rest = rest[:isAuthority.skip(rest, 0)]
	sign := strings.IndexByte(rest, '@')
	if sign < 0 {
		return span{}
	}
	// A password may hold an unescaped @, so the host starts after the last one.
	host, _, _ := strings.Cut(rest[sign:], "/")
	sign += strings.LastIndexByte(host, '@')
	user, password, found := strings.Cut(rest[:sign], ":")
	port, _, hasPath := strings.Cut(password, "/")
	switch {
	case strings.ContainsAny(user, "/?#[") || hasPath && isDigit.skip(port, 0) == len(port) && len(port) > 1:
		return span{} // the @ is in the path
	case looksRandom(user, 20):
		return secretAt(at, start, start+sign)
	case found:
		return passwordAt(text, at, value{start: start + len(user) + 1, end: start + sign})
	}
	return span{}
}

// encodedURLPassword matches the same in an address that is itself a query's value.
func encodedURLPassword(text string, at int) span {
	rest := strings.ToUpper(ahead(text, at, 512)[:isCredential.skip(ahead(text, at, 512), 0)])[len("%3A%2F%2F"):]
	login, _, found := strings.Cut(rest, "%40")
	if colon := strings.Index(login, "%3A"); found && colon >= 0 && !strings.Contains(login, "%2F") {
		start := at + len("%3A%2F%2F")
		return secretAt(at, start+colon+len("%3A"), start+len(login))
	}
	return span{}
}

// proxyPassword matches https_proxy=user:password@host, which needs no scheme.
func proxyPassword(text string, at int) span {
	rest := ahead(text, at, probe)
	login, _, found := strings.Cut(rest[:isAuthority.skip(rest, 0)], "@")
	if colon := strings.IndexByte(login, ':'); found && colon > 0 && !strings.Contains(login, "/") {
		return passwordAt(text, at, value{start: at + colon + 1, end: at + len(login)})
	}
	return span{}
}

// dsnPassword matches Go's MySQL address, user:password@tcp(host).
func dsnPassword(text string, at int) span {
	start := isAuthority.skipBack(text, at, 256)
	if i := strings.IndexByte(text[start:at], ':'); i >= 0 {
		return passwordAt(text, start, value{start: start + i + 1, end: at})
	}
	return span{}
}

// postgresPassword matches a line of .pgpass from its port on: host:5432:database:user:password.
func postgresPassword(text string, at int) span {
	v := readValue(text[:min(len(text), at+probe)], at)
	fields := strings.SplitN(text[v.start:v.end], ":", 5)
	if len(fields) < 5 || fields[3] == "" || strings.Trim(fields[2]+fields[3], digits+"abcdef") == "" { // as in an IPv6 address
		return span{}
	}
	return passwordAt(text, at, value{start: v.end - len(fields[4]), end: v.end})
}

// phrases announce a secret in a statement or a message.
var phrases = []string{
	"identified by ", "-passin pass:", "-passout pass:", "_password by ",
	"password is ", "password is: ", "token is ", "token is: ", "key is ", "key is: ", "key provided: ", "vault login ", "cargo login ",
	"-SecureString ", "密码", "密钥", "令牌", "口令",
	"password 0 ", "password 7 ", "secret 0 ", "secret 5 ", "secret 8 ", "secret 9 ", "snmp-server community ", // routers and switches
}

func announcedSecret(text string, at int) span {
	start := at + prefixLength(text[at:], phrases...)
	start = isBlank.skip(text, start+prefixLength(text[start:], "：", ":", "=", "是", "为"))
	assigned := strings.HasSuffix(strings.TrimRight(text[at:start], " "), "：") || strings.HasSuffix(text[at:start], "pass:")
	v := readValue(text[:min(len(text), start+probe)], start)
	word := text[v.start:v.end]
	if !isPlaceholder(word) && word[0] < utf8.RuneSelf && (assigned || v.quoted && prefixLength(text[at:], "identified", "_password", "-SecureString") > 0 || looksRandom(word, 8)) {
		return secretAt(at, v.start, v.end)
	}
	return span{}
}

// generatedPassword matches what MySQL logs at its first start, after the account and up to the end of the line.
func generatedPassword(text string, at int) span {
	line := ahead(text, at, probe)
	line = line[:lineEnd(line, 0)]
	account, rest, _ := strings.Cut(line, ": ")
	password, _, _ := strings.Cut(rest, " ")
	if password, _, _ = strings.Cut(password, `\n`); strings.Contains(account, "@") && !isPlaceholder(password) {
		return secretAt(at, at+len(account)+2, at+len(account)+2+len(password))
	}
	return span{}
}

// oraclePassword matches user/password@host, after jdbc:oracle:thin: or sqlplus.
func oraclePassword(text string, at int) span {
	at += prefixLength(text[at:], "sqlplus ")
	rest := ahead(text, at, probe)
	login, _, found := strings.Cut(rest[:isAuthority.skip(rest, 0)], "@")
	if slash := strings.IndexByte(login, '/'); found && slash > 0 {
		return passwordAt(text, at, value{start: at + slash + 1, end: at + len(login)})
	}
	return span{}
}
