package oc

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/oc/internal/nested"
)

const strategicPatch = "application/strategic-merge-patch+json"

// sendable gives an object as it is sent: without nulls, and without what only the server may set.
func sendable(fields tree) tree {
	fields = withoutNulls(foldStringData(fields)).(tree)
	for key := range nested.Map(fields, "metadata") {
		if serverSet(key) {
			fields = without(fields, "metadata", key)
		}
	}
	return without(fields, "metadata", "annotations", lastApplied)
}

func withoutNulls(value any) any {
	switch value := value.(type) {
	case tree:
		kept := make(tree, len(value))
		for key, item := range value {
			if item != nil {
				kept[key] = withoutNulls(item)
			}
		}
		return kept
	case []any:
		kept := make([]any, len(value))
		for i, item := range value {
			kept[i] = withoutNulls(item)
		}
		return kept
	}
	return value
}

// previouslyApplied is empty without a readable record, and then an apply removes nothing. But a
// Secret that the engine wrote without one was too large for it and written whole, so its keys are the record.
func previouslyApplied(live Object) tree {
	if data := nested.Map(live.fields, "data"); data != nil && live.Type() == "Secret" && live.Annotation(lastApplied) == "" && live.Annotation(AnnotationHash) != "" {
		return tree{"data": data}
	}
	var previous Object
	if previous.UnmarshalJSON([]byte(live.Annotation(lastApplied))) != nil {
		return tree{}
	}
	return sendable(previous.fields)
}

// recorded adds the record of what is being applied.
func recorded(body tree) tree {
	text, _ := json.Marshal(body) // a tree always encodes
	return with(body, string(text)+"\n", "metadata", "annotations", lastApplied)
}

// threeWayPatch returns a request that sets what body declares, removes what it declared last time
// and no longer does, and leaves what others added. It fails if live has moved on.
func (c *Client) threeWayPatch(ctx context.Context, r Resource, live Object, body tree) (request, error) {
	schema, err := c.patchSchema(ctx, r)
	if err != nil {
		return request{}, err
	}
	previous := previouslyApplied(live)
	original, _ := json.Marshal(previous)
	modified, _ := json.Marshal(keepingOthers(recorded(body), previous))
	current, _ := json.Marshal(live.fields)

	req := request{method: http.MethodPatch, contentType: mergePatch}
	var text []byte
	if schema.shape == nil {
		text, err = jsonmergepatch.CreateThreeWayJSONMergePatch(original, modified, current)
	} else {
		req.contentType = strategicPatch
		text, err = schema.diff(original, modified, current)
	}
	var patch Object
	if err != nil || patch.UnmarshalJSON(text) != nil {
		// The library's message would quote the object.
		return request{}, reconcile.Errorf(reconcile.ErrInvalid, "it cannot be merged with the live object: check that each list item has its key, such as a name, and each field its type")
	}
	req.body = with(patch.fields, live.Text("metadata", "resourceVersion"), "metadata", "resourceVersion")
	return req, nil
}

// keepingOthers gives fields an empty dictionary where only other has one. Dropping our last label
// or data key then removes that key, and not the whole dictionary with other writers' keys.
func keepingOthers(fields, other tree) tree {
	for _, path := range [][]string{{"metadata", "labels"}, {"data"}, {"binaryData"}} {
		if nested.At(fields, path...) == nil && nested.Map(other, path...) != nil {
			fields = with(fields, tree{}, path...)
		}
	}
	return fields
}

// openAPI is the part of a group version's description that says how its lists merge. Asking the
// server covers OpenShift's own types too, and links in no Go types.
type openAPI struct {
	Paths map[string]struct {
		Patch struct {
			Kind        struct{ Kind string } `json:"x-kubernetes-group-version-kind"`
			RequestBody struct{ Content map[string]struct{} }
		}
	}
	Components struct{ Schemas map[string]*shape }
}

type shape struct {
	Ref        string `json:"$ref"`
	AllOf      []*shape
	Items      *shape
	Properties map[string]*shape
	Strategy   string                                  `json:"x-kubernetes-patch-strategy"`
	MergeKey   string                                  `json:"x-kubernetes-patch-merge-key"`
	Kinds      []struct{ Group, Version, Kind string } `json:"x-kubernetes-group-version-kind"`
}

// patchSchema has no shape for a type that takes no strategic patch, such as a custom resource.
func (c *Client) patchSchema(ctx context.Context, r Resource) (patchSchema, error) {
	path := "/openapi/v3" + groupPath(r.Group, r.Version)
	api, err := c.schemas.Get(ctx, path, func() (*openAPI, error) {
		api := &openAPI{}
		return api, ignoreNotFound(c.call(ctx, request{path: path}, api))
	})
	if err != nil {
		return patchSchema{}, err
	}
	strategic := false
	for _, operations := range api.Paths {
		_, offered := operations.Patch.RequestBody.Content[strategicPatch]
		strategic = strategic || offered && operations.Patch.Kind.Kind == r.Kind
	}
	for _, s := range api.Components.Schemas {
		if strategic && slices.Contains(s.Kinds, struct{ Group, Version, Kind string }{r.Group, r.Version, r.Kind}) {
			return patchSchema{api, s}, nil
		}
	}
	return patchSchema{}, nil
}

// patchSchema is a [strategicpatch.LookupPatchMeta] that takes a field it does not know as plain JSON.
type patchSchema struct {
	api   *openAPI
	shape *shape
}

// diff survives the library's panic at a list item whose key is a mapping, such as an unrendered {{ name }}.
func (p patchSchema) diff(original, modified, current []byte) (patch []byte, err error) {
	defer func() {
		if recover() != nil {
			err = reconcile.ErrInvalid
		}
	}()
	return strategicpatch.CreateThreeWayMergePatch(original, modified, current, p, true)
}

func (p patchSchema) resolve(s *shape) patchSchema {
	if s != nil && len(s.AllOf) > 0 {
		s = s.AllOf[0]
	}
	if s != nil && s.Ref != "" {
		s = p.api.Components.Schemas[strings.TrimPrefix(s.Ref, "#/components/schemas/")]
	}
	return patchSchema{p.api, s}
}

func (p patchSchema) field(key string) (patchSchema, strategicpatch.PatchMeta) {
	var meta strategicpatch.PatchMeta
	if p.shape == nil || p.shape.Properties[key] == nil {
		return patchSchema{api: p.api}, meta
	}
	field := p.shape.Properties[key]
	meta.SetPatchMergeKey(field.MergeKey)
	if field.Strategy != "" {
		meta.SetPatchStrategies(strings.Split(field.Strategy, ","))
	}
	return p.resolve(field), meta
}

func (p patchSchema) LookupPatchMetadataForStruct(key string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	field, meta := p.field(key)
	return field, meta, nil
}

func (p patchSchema) LookupPatchMetadataForSlice(key string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	field, meta := p.field(key)
	if field.shape != nil {
		field = p.resolve(field.shape.Items)
	}
	return field, meta, nil
}

func (patchSchema) Name() string { return "object" }
