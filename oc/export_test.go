package oc

// CanonicalText is what [Object.Hash] hashes.
func CanonicalText(o Object) string { return string(new(canonicalWriter).write(o)) }
