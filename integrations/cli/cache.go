package cli

import (
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/integrations"
	"github.com/qontract-go/reconcile/integrations/cli/internal/frame"
	"github.com/qontract-go/reconcile/internal/digest"
	"github.com/qontract-go/reconcile/state"
)

// ExtendedEarlyExit lets a command skip its work, live or dry, while its declarations are those of a
// recent run that changed nothing. It gives the command --enable-extended-early-exit and its flags.
type ExtendedEarlyExit struct {
	// Version is the integration's, and part of the cache's keys.
	Version string
	// ToggleDefault is whether "<command>-extended-early-exit" is on where Unleash does not say.
	ToggleDefault bool
	// ShardFlags name the command's flags that select a part of the work, such as "account-name".
	// Each part has its own entry.
	ShardFlags []string
}

// The names in an entry's metadata.
const (
	expireAt     = "expire-at"
	ownDigest    = "cache-source-digest"
	latestDigest = "latest-cache-source-digest"
)

type cacheStatus string

const (
	cacheMiss    cacheStatus = "MISS"
	cacheExpired cacheStatus = "EXPIRED"
	cacheStale   cacheStatus = "STALE"
	cacheHit     cacheStatus = "HIT"
)

// cacheEntry is the body of an entry. docs/formats/early-exit-cache.md describes it.
type cacheEntry struct {
	Payload struct {
		Planned int `json:"planned"`
	} `json:"payload"`
	LogOutput    string `json:"log_output"`
	AppliedCount int    `json:"applied_count"`
}

type cacheFlags struct {
	enabled, replay bool
	ttlSeconds      int
}

func (f *cacheFlags) declare(flags *pflag.FlagSet) {
	f.ttlSeconds = 3600
	Switch(flags, &f.enabled, "enable-extended-early-exit", false, "skip the work if a recent run with the same declarations changed nothing")
	flags.Var(frame.AtLeast(&f.ttlSeconds, 0), "extended-early-exit-cache-ttl-seconds", "how long such a run counts")
	Switch(flags, &f.replay, "log-cached-log-output", false, "when skipping, log what that run logged")
}

// cache is one run's use of extended early exit. A nil cache does nothing, and a failing one only
// warns: the run then does all its work.
type cache struct {
	run     *run
	store   *state.Store
	now     func() time.Time
	metrics integrations.Metrics
	shard   string

	// These are set once the cache has been consulted.
	status         cacheStatus
	digest, latest string
}

func (r *run) newCache(ctx context.Context, s *setup, env integrations.Env) *cache {
	offer := r.command.ExtendedEarlyExit
	if !r.flags.cache.enabled || !s.enabled(ctx, integrations.Toggle{Name: r.command.Name + "-extended-early-exit", Default: offer.ToggleDefault}) {
		return nil
	}
	parts := slices.Clone(env.Targets)
	for _, name := range offer.ShardFlags {
		value := r.own.Lookup(name).Value
		if list, repeatable := value.(pflag.SliceValue); repeatable {
			parts = append(parts, list.GetSlice()...)
		} else if value.String() != "" {
			parts = append(parts, value.String())
		}
	}
	slices.Sort(parts)
	if env.Shard.Count > 1 {
		parts = append(parts, fmt.Sprintf("%d-%d", env.Shard.ID, env.Shard.Count))
	}
	c := &cache{run: r, store: state.New(env.State, "early-exit-cache"), now: env.Now, metrics: env.Metrics, shard: strings.Join(parts, "_")}
	if c.now == nil {
		c.now = time.Now
	}
	return c
}

func (c *cache) key(dryRun bool) string {
	mode, last := "no-dry-run", "latest"
	if dryRun {
		mode, last = "dry-run", c.digest
	}
	parts := []string{c.run.command.Name, c.run.command.ExtendedEarlyExit.Version, mode, c.shard, last}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "/")
}

// consult returns errEarlyExit on a hit.
func (c *cache) consult(ctx context.Context, desired integrations.Desired, targets []string) error {
	if c == nil {
		return nil
	}
	status, entry, err := c.look(ctx, desired, targets)
	if err != nil {
		c.run.logger.Warn("running in full, since the early-exit cache cannot be used: " + err.Error())
	}
	// A hit gives an empty plan, which must not be shown or saved in place of one that had actions.
	flags := c.run.flags
	if status == cacheHit && (flags.approvedPlan != "" || entry.Payload.Planned > 0 && (flags.planOut != "" || c.run.display.format != "")) {
		status = cacheMiss
	}
	if c.status = status; status != cacheHit {
		c.forget(ctx)
		c.run.transcript.start()
		return nil
	}
	c.run.logger.Info("extended early exit: skipping, since a recent run had the same desired state (" + c.key(flags.dryRun) + ")")
	if flags.cache.replay {
		for line := range strings.Lines(entry.LogOutput) {
			c.run.logger.Info(strings.TrimSuffix(line, "\n"))
		}
	}
	c.measure(0)
	return errEarlyExit
}

func (c *cache) look(ctx context.Context, desired integrations.Desired, targets []string) (_ cacheStatus, entry cacheEntry, err error) {
	if c.digest, err = digest.Of([]any{desired.Targets, targets, c.run.settings(), programVersion()}); err != nil {
		return "", entry, err
	}
	metadata, found, err := c.store.Metadata(ctx, c.key(false))
	c.latest = metadata[ownDigest]
	dryRun := c.run.flags.dryRun
	if err == nil && dryRun {
		metadata, found, err = c.store.Metadata(ctx, c.key(true))
	}
	expiry, _ := strconv.ParseInt(metadata[expireAt], 10, 64) // an unreadable one has passed
	switch {
	case err != nil:
		return "", entry, err
	case !found || metadata[ownDigest] != c.digest:
		return cacheMiss, entry, nil
	case c.now().Unix() >= expiry:
		return cacheExpired, entry, nil
	case dryRun && metadata[latestDigest] != c.latest:
		return cacheStale, entry, nil
	}
	if entry, found, err = state.Get[cacheEntry](ctx, c.store, c.key(dryRun)); !found {
		return cacheMiss, entry, err
	}
	return cacheHit, entry, nil
}

// forget drops the live entry before a live run does its work. Otherwise, reverting a change that
// failed halfway would hit the entry from before it, and leave the half in place.
func (c *cache) forget(ctx context.Context) {
	if c == nil || c.run.flags.dryRun {
		return
	}
	if err := c.store.Delete(ctx, c.key(false)); err != nil {
		c.run.logger.Warn("clearing the early-exit cache: " + err.Error())
	}
}

// remember stores a successful run. One that changed anything expires at once, so that the next
// run confirms the result.
func (c *cache) remember(ctx context.Context, report *reconcile.Report) {
	if c == nil || c.status == "" {
		return
	}
	entry := cacheEntry{LogOutput: c.run.transcript.String()}
	for _, result := range report.Results {
		if result.Action.Kind != reconcile.Bookkeeping {
			entry.Payload.Planned++
			// A hit would leave out a notice's file or comment, so that counts as work.
			if result.Outcome == reconcile.Applied || result.Action.Notify != nil {
				entry.AppliedCount++
			}
		}
	}
	expiry := c.now().Unix()
	if entry.AppliedCount == 0 {
		expiry += int64(c.run.flags.cache.ttlSeconds)
	}
	metadata := map[string]string{expireAt: strconv.FormatInt(expiry, 10), ownDigest: c.digest, latestDigest: c.latest}
	if err := c.store.SetWithMetadata(ctx, c.key(report.DryRun), entry, metadata); err != nil {
		c.run.logger.Warn("writing the early-exit cache: " + err.Error())
	}
	c.measure(entry.AppliedCount)
}

func (c *cache) measure(applied int) {
	if c.metrics == nil {
		return
	}
	labels := integrations.Labels{
		"integration": c.run.command.Name, "integration_version": c.run.command.ExtendedEarlyExit.Version,
		"dry_run": strconv.FormatBool(c.run.flags.dryRun), "cache_status": string(c.status), "shard": c.shard,
	}
	c.metrics.Add("qontract_reconcile_extended_early_exit_total", labels, 1)
	c.metrics.Set("qontract_reconcile_extended_early_exit_applied_count", labels, float64(applied))
}

// settings are the parts of the command line that can change what a run does or whether it succeeds.
func (r *run) settings() []string {
	settings := slices.Clone(r.args)
	r.own.VisitAll(func(flag *pflag.Flag) {
		ofCache := strings.Contains(flag.Name, "extended-early-exit") || strings.HasSuffix(flag.Name, "log-cached-log-output")
		if flag.Changed && !ofCache && (flag.Name == "max-deletes" || r.flags.set.Lookup(flag.Name) == nil) {
			settings = append(settings, "--"+flag.Name+"="+flag.Value.String())
		}
	})
	return settings
}

// programVersion tells builds apart, since another may plan differently from the same declarations.
func programVersion() []string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return nil
	}
	versions := []string{info.Main.Version}
	for _, module := range info.Deps {
		versions = append(versions, module.Version)
	}
	return versions
}

func (r *run) recordLog() {
	r.transcript = &transcript{}
	r.logger = slog.New(slog.NewMultiHandler(r.logger.Handler(), frame.NewLogHandler(r.transcript, frame.LogOptions{Style: frame.BareLines})))
}
