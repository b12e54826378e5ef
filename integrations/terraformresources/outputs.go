package terraformresources

import (
	"context"
	"maps"
	"strings"
	"sync"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/integrations"
	"github.com/qontract-go/reconcile/integrations/internal/terraform"
	"github.com/qontract-go/reconcile/oc"
)

// delivery plans what follows Terraform in one account.
type delivery struct {
	run      *integrations.Run
	account  *account
	result   *terraform.Result
	clusters *oc.Map

	// existing and pending are by the resources' prefixes.
	existing map[string]fields
	pending  map[string]map[string]bool
	// uncopied has the prefixes of the resources whose copy in Vault is in doubt.
	uncopied map[string]bool

	mu      sync.Mutex
	applied map[string]fields
}

func newDelivery(run *integrations.Run, a *account, result *terraform.Result, clusters *oc.Map) *delivery {
	return &delivery{
		run: run, account: a, result: result, clusters: clusters,
		existing: byResource(result.Outputs), pending: byResource(result.PendingOutputs), uncopied: map[string]bool{},
	}
}

// byResource sorts outputs by their resource's prefix, under the keys that they have in a Secret.
func byResource[V any](outputs map[string]V) map[string]map[string]V {
	grouped := map[string]map[string]V{}
	for name, value := range outputs {
		prefix, key, ours := strings.Cut(name, "__")
		if !ours || strings.Contains(key, outputMark) {
			continue
		}
		if strings.HasPrefix(key, "db") {
			key = strings.ReplaceAll(key, "db_", "db.")
		}
		if grouped[prefix] == nil {
			grouped[prefix] = map[string]V{}
		}
		grouped[prefix][key] = value
	}
	return grouped
}

// loginSource is the prefix of the database whose user and password a replica has, or "".
func (r *resource) loginSource() string {
	if r.RDS == nil || r.RDS.ReplicaSource == nil {
		return ""
	}
	return *r.RDS.ReplicaSource + "-rds"
}

func (r *resource) outputsAmong(all map[string]fields) fields {
	outputs := maps.Clone(all[r.prefix()])
	if source := all[r.loginSource()]; len(outputs) > 0 && !source["db.user"].IsEmpty() && !source["db.password"].IsEmpty() {
		outputs["db.user"], outputs["db.password"] = source["db.user"], source["db.password"]
	}
	return outputs
}

// awaitsApply tells whether Terraform is about to change the resource's outputs.
func (d *delivery) awaitsApply(r *declared) bool {
	source := d.pending[r.loginSource()]
	return len(d.pending[r.prefix()]) > 0 || source["db.user"] || source["db.password"]
}

// finalOutputs returns a resource's outputs in the stages after Terraform.
func (d *delivery) finalOutputs(ctx context.Context, r *declared) (fields, error) {
	if !d.awaitsApply(r) {
		return r.outputsAmong(d.existing), nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.applied == nil {
		all, err := d.result.Workspace.Outputs(ctx)
		if err != nil {
			return nil, err
		}
		d.applied = byResource(all)
	}
	outputs := r.outputsAmong(d.applied)
	if len(outputs) == 0 {
		return nil, reconcile.Errorf(reconcile.ErrNotFound, "Terraform gave no outputs for %s %s", r.Provider, r.Identifier)
	}
	return outputs, nil
}
