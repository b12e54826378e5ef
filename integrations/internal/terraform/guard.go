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
	target       string
	enabled      bool
	approved     map[[2]string]bool
	instructions string
}

func newGuard(job Job, enabledForAll bool, now time.Time) (guard, error) {
	g := guard{target: job.Target, enabled: enabledForAll || job.EnableDeletion, approved: map[[2]string]bool{}, instructions: job.DeletionInstructions}
	var errs []error
	for _, approval := range job.Approvals {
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
			"'delete' action is not enabled for %s in %s, which has deletion_protection. Switch that off in a change of its own first.", change.Address, g.target)
	}
	routine := []string{"random_id", "aws_lb_target_group_attachment", "aws_iam_user_policy", "cloudflare_record"}
	if g.enabled || slices.Contains(routine, change.Type) || g.approved[[2]string{change.Type, change.Name}] {
		return nil
	}
	return reconcile.Errorf(reconcile.ErrForbidden, "'delete' action is not enabled. %s has no deletion approval in %s.%s",
		change.Address, g.target, strings.TrimRight(" "+g.instructions, " \n"))
}
