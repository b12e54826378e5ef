package access

import "github.com/qontract-go/reconcile"

// Name returns the user's name in one field. The error says why it cannot be used, but not where.
func (u User) Name(field NameField) (string, error) {
	name := u.OrgUsername
	if field == GitHubUsername {
		name = u.GitHubUsername
	}
	if flaw := nameFlaw(name); flaw != "" {
		return "", reconcile.Errorf(reconcile.ErrInvalid, "%s", flaw)
	}
	return name, nil
}
