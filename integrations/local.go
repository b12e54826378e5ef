package integrations

import "io/fs"

// LocalData tells whether the run's data is from a checkout or a bundle, and returns the tree of a
// checkout. It is for showing edits to the files, not for reading desired state.
func (r *Run) LocalData() (checkout fs.FS, local bool) { return r.data.Local() }
