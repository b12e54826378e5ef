package filestore

import (
	"io/fs"
	"regexp"
	"strings"
	"testing"
)

func FuzzFileName(f *testing.F) {
	for _, key := range []string{"a/b", "../A.state//", "%2F+/", strings.Repeat("é", 150)} {
		f.Add(key)
	}
	// These mean the same on every file system, whether or not it tells capitals apart.
	portable := regexp.MustCompile(`^(%|([a-z0-9_-]|%[0-9A-F]{2})+\+?)$`)
	f.Fuzz(func(t *testing.T, key string) {
		path := encode(key)
		if back, ok := decode(path); !ok || back != key || !fs.ValidPath(path) {
			t.Fatalf("%q is stored as %q, which reads as %q, %v", key, path, back, ok)
		}
		for name := range strings.SplitSeq(path, "/") {
			if !portable.MatchString(name) || len(name+extension) > 255 {
				t.Fatalf("%q takes the name %q", key, name)
			}
		}
	})
}
