package ocm

import "strings"

// AccountID is the cluster's AWS account, as RoleARN names it. It is empty if that is not an ARN.
func (s STS) AccountID() string {
	if parts := strings.SplitN(s.RoleARN, ":", 6); len(parts) == 6 {
		return parts[4]
	}
	return ""
}
