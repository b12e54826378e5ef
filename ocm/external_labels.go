package ocm

// ExternalLabel is a label of a cluster's external configuration, which selects what Red Hat syncs to it.
type ExternalLabel struct {
	// ID is set by OCM.
	ID    string `json:"id,omitzero"`
	Key   string `json:"key"`
	Value string `json:"value"`
}

// ExternalLabels returns the labels of the cluster's external configuration.
func (c ClusterClient) ExternalLabels() Collection[ExternalLabel] {
	labels := newCollection(c.at.sub("external_configuration/labels"), func(l ExternalLabel) string { return l.ID })
	return labels.writing(func(l ExternalLabel, _ bool) any { return ExternalLabel{Key: l.Key, Value: l.Value} })
}
