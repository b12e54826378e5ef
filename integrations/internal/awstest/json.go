package awstest

import (
	"encoding/json"
	"net/http"
	"strings"
)

type object = map[string]any

// AddCase adds an unresolved support case with one communication.
func (a *Account) AddCase(body string) {
	a.server.mu.Lock()
	defer a.server.mu.Unlock()
	a.cases = append(a.cases, body)
}

// ObjectTo has Access Analyzer give an error for each policy that holds the text. Every policy also
// gets a page of warnings.
func (a *Account) ObjectTo(text, issueCode string) {
	a.server.mu.Lock()
	defer a.server.mu.Unlock()
	a.flaws[text] = issueCode
}

func (a *Account) serveSupport(w http.ResponseWriter, r *http.Request) {
	var input struct{ NextToken string }
	if json.NewDecoder(r.Body).Decode(&input) != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	bodies, next := page(a.cases, input.NextToken)
	var cases []object
	for _, body := range bodies {
		cases = append(cases, object{"recentCommunications": object{"communications": []object{{"body": body}}}})
	}
	_ = json.NewEncoder(w).Encode(object{"cases": cases, "nextToken": next})
}

func (a *Account) serveAnalyzer(w http.ResponseWriter, r *http.Request) {
	var input struct{ PolicyDocument, PolicyType string }
	if json.NewDecoder(r.Body).Decode(&input) != nil || input.PolicyType != "IDENTITY_POLICY" {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	findings := []object{{"findingType": "SECURITY_WARNING", "issueCode": "PASS_ROLE_WITH_STAR_IN_RESOURCE"}, {"findingType": "WARNING", "issueCode": "MISSING_VERSION"}}
	for text, code := range a.flaws {
		if strings.Contains(input.PolicyDocument, text) {
			findings = append(findings, object{"findingType": "ERROR", "issueCode": code, "findingDetails": "It has " + text + "."})
		}
	}
	findings, next := page(findings, r.URL.Query().Get("nextToken"))
	_ = json.NewEncoder(w).Encode(object{"findings": findings, "nextToken": next})
}
