package reconcile

import "slices"

// By default a plan may always have this many removals, or else up to one in budgetShare of the
// owned items.
const (
	budgetFloor = 10
	budgetShare = 4
)

// reach is what one problem makes uncertain. An empty field stands for any.
type reach struct{ target, scope, subject string }

// held says for each unit of a sorted plan why the plan itself withholds it, or nil.
func (p *Plan) held() []error {
	uncertain := map[reach]error{}
	for _, problem := range slices.Backward(p.problems) {
		r := reach{target: problem.Target, scope: problem.Scope}
		if problem.Scope == "" {
			r.subject = problem.Subject
		}
		uncertain[r] = &uncertainError{problem}
	}
	reasons := make([]error, len(p.units))
	for i, u := range p.units {
		for _, action := range u {
			if reasons[i] = action.held(uncertain); reasons[i] != nil {
				break
			}
		}
	}
	return reasons
}

func (a Action) held(uncertain map[reach]error) error {
	if a.Hold != nil || a.Kind != Removal {
		return a.Hold
	}
	for _, target := range []string{a.Target, ""} {
		for _, r := range []reach{{target, "", a.Subject}, {target, a.Scope, ""}, {target, "", ""}} {
			if reason := uncertain[r]; reason != nil {
				return reason
			}
		}
	}
	return nil
}

// uncertainError withholds a removal on account of a problem.
type uncertainError struct{ problem Problem }

func (e *uncertainError) Error() string { return "uncertain because of " + e.problem.Error() }

func (e *uncertainError) Unwrap() error { return e.problem }

// withheld adds the approved plan or else the deletion budget to what the plan itself holds.
func (p *Plan) withheld(opts Options) []error {
	reasons := p.held()
	if opts.Approved != nil {
		opts.Approved.withholdOthers(p.units, reasons)
		return reasons
	}
	// Removals that are withheld already do not count, or one fault would stop every revocation.
	removals := 0
	for i, u := range p.units {
		if reasons[i] == nil {
			removals += u.removals()
		}
	}
	owned := 0
	for _, items := range p.owned {
		owned += items
	}
	if over := overBudget(removals, owned, opts.MaxDeletes); over != nil {
		for i, u := range p.units {
			if reasons[i] == nil && u.removals() > 0 {
				reasons[i] = over
			}
		}
	}
	return reasons
}

func (u unit) removals() int {
	n := 0
	for _, action := range u {
		if action.Kind == Removal {
			n++
		}
	}
	return n
}

func overBudget(removals, owned int, limit *int) error {
	switch {
	case limit != nil && removals > *limit:
		return Errorf(ErrDeletionBudget, "deletion budget: the plan removes %d of %d owned items, and the limit is %d", removals, owned, *limit)
	case limit == nil && removals > budgetFloor && removals*budgetShare > owned:
		return Errorf(ErrDeletionBudget, "deletion budget: the plan removes %d of %d owned items, which is over a quarter; if that is intended, allow it with --max-deletes %d", removals, owned, removals)
	}
	return nil
}
