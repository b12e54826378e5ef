// Package nested reads a field deep in a decoded object. What is absent, or of another type, gives
// the zero value.
package nested

// At returns the value at a path of keys.
func At(value any, path ...string) any {
	for _, key := range path {
		fields, _ := value.(map[string]any)
		value = fields[key]
	}
	return value
}

// Text returns the string at a path.
func Text(value any, path ...string) string {
	text, _ := At(value, path...).(string)
	return text
}

// Map returns the mapping at a path.
func Map(value any, path ...string) map[string]any {
	fields, _ := At(value, path...).(map[string]any)
	return fields
}
