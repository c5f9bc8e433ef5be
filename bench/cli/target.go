package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/throng-relay/throng/bench/internal/loadtest"
	"github.com/throng-relay/throng/bench/internal/loadtest/report"
	"github.com/throng-relay/throng/bench/internal/scenario"
	"github.com/throng-relay/throng/internal/admin"
	"github.com/throng-relay/throng/internal/command"
	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/logging"
	"github.com/throng-relay/throng/internal/token"
)

const tokenLife = time.Minute

// access is what lets bench into a relay: its admin port, and a key for join tokens.
type access struct {
	admin, adminTokenFile, tokenKey string

	remote *loadtest.Remote // nil without --admin
	keys   *token.Keys      // nil without --token-key
	zone   string           // the target's own, if it has been asked
	life   time.Duration
}

func (a *access) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&a.admin, "admin", "", "measure the target, and sweep its live settings, through its admin `ADDRESS` or URL")
	flags.StringVar(&a.adminTokenFile, "admin-token-file", "", "read the admin token from `FILE`, unless "+config.EnvAdminToken+" is set")
	flags.StringVar(&a.tokenKey, "token-key", "", "sign a join token for each bot with the private key or the secret in `FILE`")
}

func (a *access) open(target string, s scenario.Scenario) error {
	switch {
	case a.admin != "" && target == "":
		return command.UsageError(errors.New("--admin needs --target"))
	case a.adminTokenFile != "" && a.admin == "":
		return command.UsageError(errors.New("--admin-token-file needs --admin"))
	case a.tokenKey != "" && s.Relay.Players.Protocol == config.ProtocolPlain:
		return command.UsageError(errors.New("--token-key: plain players have no tokens"))
	}
	a.life = min(tokenLife, s.Relay.Token.MaxLife)
	if a.tokenKey != "" {
		var err error
		if a.keys, err = token.LoadKeys([]string{a.tokenKey}); err == nil {
			_, err = a.minter(s)(0)
		}
		if err != nil {
			return command.UsageError(fmt.Errorf("--token-key: %w", err))
		}
	}
	if a.admin == "" {
		return nil
	}
	secret, err := config.ReadSecret(os.Environ(), config.EnvAdminToken, "--admin-token-file", a.adminTokenFile)
	if err != nil {
		return command.UsageError(err)
	}
	client, err := admin.NewClient(a.admin, secret)
	if err != nil {
		return command.UsageError(fmt.Errorf("--admin: %w", err))
	}
	a.remote = &loadtest.Remote{Client: client}
	return explainAdmin(a.askTokenRules())
}

func (a *access) askTokenRules() error {
	zone, err := a.remote.Setting("cluster.zone")
	if err != nil {
		return err
	}
	a.zone, _ = zone.Value.(string)
	maxLife, err := a.remote.Setting("token.max_life")
	if life, bad := time.ParseDuration(fmt.Sprint(maxLife.Value)); bad == nil {
		a.life = min(tokenLife, life)
	}
	return err
}

func explainAdmin(err error) error {
	refusal, refused := errors.AsType[*admin.Error](err)
	if !refused {
		return loadTestError(err)
	}
	message := "--admin: " + logging.Escape(strings.ReplaceAll(refusal.Message, "\n", "; "))
	switch refusal.Status {
	case http.StatusUnauthorized:
		return command.UsageError(fmt.Errorf("%s; give it in %s or with --admin-token-file", message, config.EnvAdminToken))
	case http.StatusBadRequest:
		return command.UsageError(errors.New(message))
	}
	return errors.New(message)
}

// minter is nil without a key. The seed is in the subject so that several testers do not replace each other's sessions.
func (a *access) minter(s scenario.Scenario) func(player int) (string, error) {
	if a.keys == nil {
		return nil
	}
	zone := s.Relay.Cluster.Zone
	if a.zone != "" {
		zone = a.zone
	}
	return func(player int) (string, error) {
		return token.Mint(a.keys, zone, fmt.Sprintf("bot-%d-%d", s.Seed, player), a.life, nil, time.Now())
	}
}

// relaySetting returns the relay's name for a swept key, if it is one of its settings.
func relaySetting(key string) (name string, ok bool) {
	setting, err := config.Lookup(strings.TrimPrefix(strings.ToLower(key), "relay."))
	return setting.Name, err == nil
}

// sweepLive changes the target's setting before each trial, and puts it back however the sweep ends.
func (b *benchCommand) sweepLive(ctx context.Context, key, name string, values []string, try loadtest.Trial) (report.Series, error) {
	setting, err := b.access.remote.Sweep(name)
	if err != nil {
		return report.Series{}, explainAdmin(err)
	}
	// Ctrl-C also ends a reader of the output, such as tee. The next line of progress must not end this program.
	pipes := make(chan os.Signal, 1)
	signal.Notify(pipes, syscall.SIGPIPE)
	defer signal.Stop(pipes)
	fmt.Fprintf(b.status.w, "%s is %s on the target, and will be put back\n", name, logging.Escape(setting.Original))
	// At once, since a second Ctrl-C does not wait. The call below reports a failure.
	defer context.AfterFunc(ctx, func() { _ = setting.Restore() })()
	series, err := loadtest.Sweep(key, values, func(value string) (report.Result, error) {
		if err := setting.Set(value); err != nil {
			return report.Result{}, explainAdmin(err)
		}
		return try(value)
	})
	return series, errors.Join(err, setting.Restore())
}
