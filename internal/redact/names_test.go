package redact

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestSensitiveKeysAreAlwaysFound(t *testing.T) {
	parts := strings.Fields("api db my key Key KEY pass Pass pw Pw pwd Pwd auth Auth token Token secret sig Sig pat PAT cookie credential password value Value data Hash hex new 1 _ - .")
	rapid.Check(t, func(t *rapid.T) {
		name := strings.Join(rapid.SliceOfN(rapid.SampledFrom(parts), 1, 4).Draw(t, "name"), "")
		if masked := strings.Contains(JSON(`{"`+name+`":"x"}`), Mask); masked != SensitiveKey(name) {
			t.Fatalf("%s: masked is %v", name, masked)
		}
	})
}

func TestEveryNameBesideASecretIsJudged(t *testing.T) {
	for _, name := range []string{"apikey;", "apikeyЖ"} {
		if text := `{"token":"a","` + name + `":"plum"}`; strings.Contains(JSON(text), "plum") {
			t.Errorf("%q is not masked", text)
		}
	}
}

// A text without a literal is not looked at, so each sensitive name must hold some.
func TestSensitiveKeysAreFoundWithAnySeparator(t *testing.T) {
	words := strings.Fields(`x db api access key keys pw pwd pass password passphrase passcode secret secrets token auth authorization cookie creds
		credential jwt psk sig signature sas otp seed pat salt pepper sessionid mnemonic bearer value data b hash prod old id`)
	for _, first := range words {
		for _, last := range words {
			names := []string{first + strings.ToUpper(last[:1]) + last[1:], first + last + "2", first + "[" + last + "]", strings.ToUpper(first + "_" + last)}
			for _, separator := range []string{"", "_", "-", ".", " ", "/", ":", "|", "+", ",", "#", "@", "$", "(", "值"} {
				names = append(names, first+separator+last)
			}
			for _, name := range names {
				for _, colon := range []string{":", " :", "\n:"} {
					if text := `{"` + name + `"` + colon + `"plum"}`; SensitiveKey(name) && strings.Contains(JSON(text), "plum") {
						t.Errorf("%q is not masked", text)
					}
				}
			}
		}
	}
}
