package oc

// QuoteJSON writes a JSON string as the hash does, which is as Python does. JSON that is built with
// it and put inside an object gets the hash that qontract-reconcile gave it.
func QuoteJSON(text string) string { return string(appendString(nil, text)) }
