package integrations_test

import (
	"encoding/json"
	"testing"

	"github.com/qontract-go/reconcile/integrations"
	"github.com/qontract-go/reconcile/internal/testenv"
)

type shardCase struct {
	Key   string
	Shard map[int]int // by the number of shards
}

func checkShards(t *testing.T, cases []shardCase) {
	for _, c := range cases {
		for count, owner := range c.Shard {
			for id := range count {
				if owns := (integrations.Shard{ID: id, Count: count}).Owns(c.Key); owns != (id == owner) {
					t.Errorf("shard %d of %d owns %q: %v", id, count, c.Key, owns)
				}
			}
		}
	}
}

func TestShardOwns(t *testing.T) {
	checkShards(t, []shardCase{
		{"alpha/web", map[int]int{1: 0, 3: 1, 5: 0}},
		{"beta/db", map[int]int{3: 1, 5: 4}},
		{"prod-1/payments", map[int]int{3: 0, 5: 4}},
	})
}

func TestShardsMatchUpstreams(t *testing.T) {
	var cases []shardCase
	if err := json.Unmarshal(testenv.ReadReference(t, "vectors", "shards.json"), &cases); err != nil || len(cases) == 0 {
		t.Fatal(err)
	}
	checkShards(t, cases)
}
