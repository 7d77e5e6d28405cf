package detect

import (
	"cmp"
	"math/bits"
	"strconv"
	"strings"
	"sync"

	"lookout/internal/detect/parse"
	"lookout/internal/prefilter"
)

// topics refine a parser's category by what the exception chain mentions. The first that fits wins.
var topics = []struct {
	category, framework string
	marks               []string
}{
	{"REDIS", "", []string{"io.lettuce.", "redis.clients.", ".redis.", "redis.exceptions", "org.redisson.", "ioredis"}},
	{"MYBATIS", "mybatis", []string{".ibatis.", "org.mybatis.", "### Error "}},
	{"DATABASE", "", []string{"SQLException", "SQLSyntax", "SqlExc", "SqlGrammar", "JdbcSQL", ".jdbc.", ".hikari.", "org.hibernate.", ".dao.", "sqlite3.", "sqlalchemy.", "psycopg", "django.db.", "PDOException", "ActiveRecord::", "Prisma", "Sequelize"}},
	{parse.Startup, "", []string{"EADDRINUSE", "ddress already in use", "PortInUseException", "was already in use", " in use?"}},
	{"HTTP", "", []string{"org.springframework.web.", "org.springframework.http.", "Ambiguous mapping", "requests.exceptions.", "httpx.", "AxiosError", "fetch failed", "HttpRequestException"}},
	{"SPRING_IOC", "", []string{"org.springframework.beans.", "required a bean", "required a single bean", "form a cycle"}},
	{"PYTHON_IMPORT", "", []string{"ModuleNotFoundError", "ImportError"}},
	{parse.ModuleResolution, "", []string{
		"Cannot find module", "Cannot find package", "Can't resolve", "Could not resolve", "ailed to resolve import", "cannot load such file",
		`Module not found "`, " not a dependency",
		"ClassNotFoundException", "NoClassDefFoundError", "no required module provides",
	}},
}

// targetLeads come just before the name of what is missing.
var targetLeads = []string{
	"Cannot find module ", "Cannot find package ", "Can't resolve ", "Could not resolve ", "resolve import ", "No module named ", "cannot import name ",
	"cannot load such file -- ", "provides package ", "No qualifying bean of type ", "required a bean of type ", "No bean named ", "(not found): ",
	"undefined reference to ", "Missing script: ", "ClassNotFoundException: ", "ECONNREFUSED ", "Connection to ", "Unable to connect to ", "dial tcp ",
}

// marks has a group for each topic, and then one for each lead.
var marks = sync.OnceValue(func() *prefilter.Lines {
	var groups [][]string
	for _, topic := range topics {
		groups = append(groups, topic.marks)
	}
	for _, lead := range targetLeads {
		groups = append(groups, []string{lead})
	}
	return prefilter.NewLines(groups)
})

// classify fills in what follows from the other facts.
func classify(f *Facts, kind parse.Kind) {
	story := strings.Join(f.ExceptionChain, " ") + " " + strings.ReplaceAll(f.RootMessage, "\n", " ") + " \n"
	_, _, found := marks().Find(story, 0)
	isTest := kind == parse.TestFailure && f.Target != "" || kind == parse.Recap
	if first := bits.TrailingZeros64(found); first < len(topics) && !isTest && f.ParserID != "typescript" {
		f.Category, f.Framework = topics[first].category, cmp.Or(f.Framework, topics[first].framework)
	}
	if f.Framework == "" && f.Runtime == "jvm" && strings.Contains(story, "org.springframework.") {
		f.Framework = "spring"
	}
	if first := bits.TrailingZeros64(found >> len(topics)); first < len(targetLeads) && f.Target == "" {
		rest := story[strings.LastIndex(story, targetLeads[first])+len(targetLeads[first]):]
		name, _, _ := strings.Cut(rest, " ")
		f.Target = strings.Clone(strings.TrimLeft(strings.TrimRight(name, "'\"`.,:;’\n"), "'\"`‘"))
	}
	if !isTest {
		f.Port = portIn(story)
	}
}

// portIn finds the port in a story about a connection or a listener.
func portIn(story string) int {
	story = strings.ToLower(story)
	if !strings.Contains(story, "in use") && !strings.Contains(story, "connect") && !strings.Contains(story, "refused") && !strings.Contains(story, "listen") {
		return 0
	}
	previous := ""
	for word := range strings.FieldsFuncSeq(story, func(r rune) bool { return strings.ContainsRune(" \n=,()'\"/", r) }) {
		word = strings.TrimRight(word, ".:")
		colon := strings.LastIndexByte(word, ':')
		isHost := colon >= 0 && (isAddress(word) || strings.HasPrefix(word, "localhost:") || previous == "to" || previous == "tcp")
		if port, err := strconv.Atoi(word[colon+1:]); err == nil && port > 0 && port <= 65535 && (isHost || previous == "port") {
			return port
		}
		previous = word
	}
	return 0
}
