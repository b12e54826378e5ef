package appinterface

import "io/fs"

// Local tells whether the data is from a checkout or a bundle, and not from a server. For a
// checkout it also returns the tree that holds data/, as it is now.
func (s *Snapshot) Local() (checkout fs.FS, local bool) {
	f, local := s.backend.(*files)
	if local {
		if folder, ok := f.resourceStore.(resourceFolder); ok {
			return folder.fsys, true
		}
	}
	return nil, local
}
