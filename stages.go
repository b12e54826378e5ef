package reconcile

import (
	"cmp"
	"fmt"
)

// unfinished tracks, on one target, the earliest work of each scope that was not carried out.
type unfinished struct {
	byScope  map[string]*blockedError
	earliest *blockedError
}

func (u *unfinished) add(action Action, filtered bool) {
	if u.byScope == nil {
		u.byScope = map[string]*blockedError{}
	}
	added := &blockedError{action, filtered}
	u.byScope[action.Scope] = earlier(u.byScope[action.Scope], added)
	u.earliest = earlier(u.earliest, added)
}

func (u *unfinished) blocks(action Action) error {
	blocker := u.earliest
	if action.Scope != "" {
		blocker = earlier(u.byScope[action.Scope], u.byScope[""])
	}
	if blocker == nil || blocker.by.Stage >= action.Stage {
		return nil
	}
	return blocker
}

func earlier(a, b *blockedError) *blockedError {
	if a != nil && b != nil && b.by.Stage < a.by.Stage {
		return b
	}
	return cmp.Or(a, b)
}

// blockedError skips an action that waits for another.
type blockedError struct {
	by       Action
	filtered bool
}

func (e *blockedError) Error() string {
	if e.filtered {
		return fmt.Sprintf("waits for %s, which was filtered out", e.by)
	}
	return fmt.Sprintf("waits for %s, which was not carried out", e.by)
}
