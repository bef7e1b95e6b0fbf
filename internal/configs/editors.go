package configs

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/rancher"
	"github.com/aksflow/aksflow/internal/record"
	"github.com/aksflow/aksflow/internal/text"
)

// maxName is in characters, and bounds a name or a reason that the record keeps.
const maxName = 256

// signatureNames lists the annotations that belong to one update.
var signatureNames = []string{
	api.AnnotationEditedBy, api.AnnotationApprovedBy, api.AnnotationReason, api.AnnotationRollout,
}

func editorsIn(annotations map[string]string) (names []string) {
	for line := range strings.Lines(annotations[api.AnnotationEditedBy]) {
		if name := strings.TrimSuffix(line, "\n"); name != "" {
			names = append(names, text.Clip(name, maxName))
		}
	}
	return names
}

// editedObjects reports which of the two objects differ from what last settled.
func (c *Config) editedObjects() (config, cluster bool) {
	_, now := plan.Digests(c.AKSClusterConfig, c.Record.Inherited)
	before := record.SettledControls(&c.Record)
	changed := func(prefix string) bool {
		return slices.ContainsFunc(policy.Edits, func(name string) bool { return now[prefix+name] != before[prefix+name] })
	}
	if c.Cluster == nil {
		return changed("") || c.Edited(), false
	}
	settled := c.Record.Settled
	return changed(""), changed(plan.InheritedPrefix) || settled == nil ||
		plan.SpecDigest(c.Cluster.Spec) != plan.SpecDigest(*settled)
}

// Sign returns the list of editors of the config, or of its cluster in Rancher, with more
// names. It keeps those from standing for an earlier edit that had none.
func (c *Config) Sign(inRancher bool, names string) string {
	annotations := c.Annotations
	edited, editedInRancher := c.editedObjects()
	if inRancher {
		annotations, edited = c.Cluster.Annotations(), editedInRancher
	}
	list := annotations[api.AnnotationEditedBy]
	if list == "" && edited {
		list = record.UnknownEditor
	}
	return AddEditors(list, names)
}

// AddEditors returns a list of editors with more names. Both have a line for each.
func AddEditors(list, names string) string {
	for name := range strings.SplitSeq(names, "\n") {
		if !slices.Contains(strings.Split(list, "\n"), name) {
			list += "\n" + name
		}
	}
	return strings.TrimPrefix(list, "\n")
}

// Approvers returns what stands beside each approval.
func (c *Config) Approvers() map[string]plan.Signature {
	all := map[string]plan.Signature{}
	for _, annotations := range []map[string]string{c.Cluster.Annotations(), c.Annotations} {
		all[policy.ApprovalOf(annotations[api.AnnotationApprove])] = plan.Signature{
			By:     text.Clip(annotations[api.AnnotationApprovedBy], maxName),
			Reason: text.Clip(annotations[api.AnnotationReason], maxName),
		}
	}
	return all
}

// NoteEditors puts in the record who has edited the config and its cluster in Rancher.
func (s *Store) NoteEditors(ctx context.Context, c *Config) (err error) {
	own, inRancher := editorsIn(c.Annotations), editorsIn(c.Cluster.Annotations())
	edited, editedInRancher := c.editedObjects()
	signed := record.Signatures{
		Editors: slices.Concat(inRancher, own), Missing: edited && own == nil || editedInRancher && inRancher == nil,
		Rollout: text.Clip(cmp.Or(c.Cluster.Annotations()[api.AnnotationRollout], c.Annotations[api.AnnotationRollout]),
			maxName),
	}
	if c.Cluster != nil {
		signed.Behind = plan.SpecDigest(c.Cluster.Spec) != plan.SpecDigest(c.Spec)
	} else {
		signed.Behind = rancher.Owner(c.AKSClusterConfig) != nil && c.Edited()
	}
	if len(signed.Editors) > 0 || c.Policy().NeedsApproval || c.Annotations[api.AnnotationApprovedBy] != "" {
		signed.Checked, err = s.checksNames(ctx, c.AKSClusterConfig)
	}
	record.NoteEditors(&c.Record, signed)
	return err
}

// SpentSignatures returns the annotations to remove from an object whose update has settled.
func SpentSignatures(annotations map[string]string) map[string]*string {
	spent := map[string]*string{}
	for _, name := range signatureNames {
		if _, has := annotations[name]; has {
			spent[name] = nil
		}
	}
	return spent
}
