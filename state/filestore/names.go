package filestore

import (
	"fmt"
	"net/url"
	"strings"
)

const (
	extension = ".state"
	// A name longer than this goes on in a subfolder, since file systems allow 255 bytes.
	longestName  = 200
	continued    = "+"
	emptySegment = "%"
)

// encode gives the slash-separated path for a key. It keeps only bytes that mean the same on every
// file system, so capitals and dots are escaped too, and no folder can be named like a file.
func encode(key string) string {
	var path strings.Builder
	for i, segment := range strings.Split(key, "/") {
		if i > 0 {
			path.WriteByte('/')
		}
		if segment == "" {
			path.WriteString(emptySegment)
		}
		start := path.Len()
		for _, c := range []byte(segment) {
			if path.Len()-start >= longestName {
				path.WriteString(continued + "/")
				start = path.Len()
			}
			if 'a' <= c && c <= 'z' || '0' <= c && c <= '9' || c == '-' || c == '_' {
				path.WriteByte(c)
			} else {
				fmt.Fprintf(&path, "%%%02X", c)
			}
		}
	}
	return path.String()
}

// decode gives the key of a path without its extension. It is false if encode would not give that path.
func decode(path string) (string, bool) {
	segments := strings.Split(strings.ReplaceAll(path, continued+"/", ""), "/")
	for i, segment := range segments {
		segments[i], _ = url.PathUnescape(segment) // The empty segment fails, and so gives "".
	}
	key := strings.Join(segments, "/")
	return key, encode(key) == path
}
