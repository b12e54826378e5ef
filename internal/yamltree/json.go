package yamltree

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ParseJSON returns the one value in data, which may nest maxDepth deep. No value gives [Null].
// Its error is an [*Error].
func ParseJSON(data []byte, maxDepth int) (Node, error) {
	text, read, err := transform.Bytes(unicode.BOMOverride(encoding.UTF8Validator), data)
	if err != nil {
		return Node{}, errorAt(lineAt(data, read), "invalid UTF-8; save the file as UTF-8 text")
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return Node{}, nil
	}
	p := jsonParser{text: text, decoder: json.NewDecoder(bytes.NewReader(text)), line: 1}
	p.decoder.UseNumber()
	root, err := p.value(maxDepth)
	if err != nil {
		return root, err
	}
	if _, err := p.decoder.Token(); !errors.Is(err, io.EOF) {
		return root, errorAt(int(p.currentLine()), "more follows the JSON value")
	}
	return root, nil
}

type jsonParser struct {
	text    []byte
	decoder *json.Decoder
	counted int64
	line    int32
}

func (p *jsonParser) currentLine() int32 {
	offset := p.decoder.InputOffset()
	p.line += int32(bytes.Count(p.text[p.counted:offset], []byte("\n"))) //nolint:gosec // No input has 2³¹ lines.
	p.counted = offset
	return p.line
}

func (p *jsonParser) token() (json.Token, error) {
	token, err := p.decoder.Token()
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errorAt(int(p.currentLine()), "the JSON ends early")
	case err != nil:
		return nil, errorAt(int(p.currentLine()), "%v", err)
	}
	return token, nil
}

func (p *jsonParser) value(depthLeft int) (Node, error) {
	token, err := p.token()
	n := Node{Line: p.currentLine()}
	switch token := token.(type) {
	case bool:
		n.Kind, n.Text = Bool, strconv.FormatBool(token)
	case string:
		n.Kind, n.Text = String, token
	case json.Number:
		if n.Kind, n.Text = Int, string(token); strings.ContainsAny(n.Text, ".eE") || len(n.Text) > maxNumberLength {
			n.Kind = Float
		}
	case json.Delim:
		if depthLeft == 0 {
			return n, tooDeep(int(n.Line))
		}
		if n.Kind = List; token == '{' {
			n.Kind = Mapping
		}
		err = p.items(&n, depthLeft-1)
	}
	return n, err
}

func (p *jsonParser) items(n *Node, depthLeft int) error {
	for p.decoder.More() {
		item, err := p.item(n.Kind, depthLeft)
		if err != nil {
			return err
		}
		n.Items = append(n.Items, item)
	}
	n.Items = slices.Clone(n.Items) // drops the spare capacity
	if _, err := p.token(); err != nil || n.Kind == List {
		return err
	}
	return checkKeys(n.Items)
}

func (p *jsonParser) item(container Kind, depthLeft int) (Node, error) {
	if container == List {
		return p.value(depthLeft)
	}
	token, err := p.token()
	if err != nil {
		return Node{}, err
	}
	key, _ := token.(string)
	line := p.currentLine()
	item, err := p.value(depthLeft)
	item.Key, item.KeyKind, item.Line = intern(key), String, line
	return item, err
}
