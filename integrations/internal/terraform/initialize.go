package terraform

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

const lockFile = ".terraform.lock.hcl"

// initialize runs terraform init. The first job to need a set of providers installs them, alone, as
// Terraform is configured to. The others link to its copies, and so need not wait for each other.
func (w *Workspace) initialize(ctx context.Context) error {
	initialize := func() error { return w.retry(ctx, "init", func() error { return w.tf.Init(ctx) }) }
	d, providers := w.driver, fmt.Sprint(w.job.Config.required)

	d.installing.Lock()
	first, installed := d.installed[providers]
	if !installed {
		defer d.installing.Unlock()
		err := initialize()
		if err == nil {
			d.installed[providers] = w.tf.WorkingDir()
		}
		return err
	}
	d.installing.Unlock()

	if err := shareProviders(first, w.tf.WorkingDir()); err != nil {
		return fmt.Errorf("sharing providers: %w", err)
	}
	return initialize()
}

func shareProviders(from, to string) error {
	// Host, namespace, type, version and platform.
	packages, err := fs.Glob(os.DirFS(from), ".terraform/providers/*/*/*/*/*")
	if err != nil || len(packages) == 0 {
		return err
	}
	for _, name := range packages {
		installed, err := filepath.EvalSymlinks(filepath.Join(from, name))
		if err != nil {
			return err
		}
		link := filepath.Join(to, name)
		if err := os.MkdirAll(filepath.Dir(link), 0o700); err != nil {
			return err
		}
		if err := os.Symlink(installed, link); err != nil {
			return err
		}
	}
	// Terraform trusts an installed provider only if the lock file has its checksum.
	lock, err := os.ReadFile(filepath.Join(from, lockFile))
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(to, lockFile), lock, 0o600)
}
