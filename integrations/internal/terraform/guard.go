package terraform

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/qontract-go/reconcile"
)

// Approval lets one resource be deleted until the end of a day, in UTC.
type Approval struct {
	Type       string `gql:"type,required"`
	Name       string `gql:"name,required"`
	Expiration string `gql:"expiration,required"`
}

// guard decides which deletions may go ahead in one job.
type guard struct {
	enabled      bool
	approved     map[[2]string]bool
	instructions string
}

func newGuard(enabled bool, approvals []Approval, now time.Time, instructions string) (guard, error) {
	g := guard{enabled: enabled, approved: map[[2]string]bool{}, instructions: instructions}
	var errs []error
	for _, approval := range approvals {
		lastDay, err := time.Parse("2006-1-2", approval.Expiration)
		if err != nil {
			errs = append(errs, reconcile.Errorf(reconcile.ErrInvalid, "deletionApprovals: the expiration of %s.%s is %q, which is not a date as YYYY-MM-DD",
				approval.Type, approval.Name, approval.Expiration))
		} else if now.Before(lastDay.AddDate(0, 0, 1)) {
			g.approved[[2]string{approval.Type, approval.Name}] = true
		}
	}
	return g, errors.Join(errs...)
}

// refusal says why the resource may not be deleted, or is nil.
func (g guard) refusal(change Change) error {
	if change.Type == "aws_db_instance" && change.Before["deletion_protection"] == true {
		return reconcile.Errorf(reconcile.ErrForbidden,
			"'delete' action is not enabled for %s, which has deletion_protection. Switch that off in a change of its own first.", change.Address)
	}
	routine := []string{"random_id", "aws_lb_target_group_attachment", "aws_iam_user_policy", "cloudflare_record"}
	if g.enabled || slices.Contains(routine, change.Type) || g.approved[[2]string{change.Type, change.Name}] {
		return nil
	}
	return reconcile.Errorf(reconcile.ErrForbidden, "%s", strings.TrimSpace("'delete' action is not enabled. "+change.Address+" has no deletion approval. "+g.instructions))
}
