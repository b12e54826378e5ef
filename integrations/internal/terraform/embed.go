package terraform

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf16"

	"github.com/qontract-go/reconcile"
)

// EmbedJSON returns JSON for use inside a string, spelled as qontract-reconcile spells it: keys
// sorted, a space after each comma and colon, and only ASCII. Any other spelling would be a change to
// Terraform, and a new version of a stored secret.
func EmbedJSON(value any) (string, error) {
	var compact bytes.Buffer
	encoder := json.NewEncoder(&compact)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return "", reconcile.Errorf(reconcile.ErrInvalid, "%w", err)
	}
	var out strings.Builder
	quoted, escaped := false, false
	for _, r := range strings.TrimSuffix(compact.String(), "\n") {
		if r > '~' {
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(&out, `\u%04x`, unit)
			}
			continue
		}
		out.WriteRune(r)
		switch {
		case escaped:
			escaped = false
		case r == '\\':
			escaped = true
		case r == '"':
			quoted = !quoted
		case !quoted && (r == ',' || r == ':'):
			out.WriteByte(' ')
		}
	}
	return out.String(), nil
}

// Embed is [EmbedJSON], with an error recorded in the configuration.
func (c *Config) Embed(value any) string {
	text, err := EmbedJSON(value)
	c.Fail(err)
	return text
}

// Policy embeds an IAM policy document of these statements.
func (c *Config) Policy(statements ...Block) string {
	return c.Embed(Block{"Version": "2012-10-17", "Statement": statements})
}
