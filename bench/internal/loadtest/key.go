package loadtest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/throng-relay/throng/bench/internal/scenario"
	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/seal"
)

// checkEncryption refuses a run that would not be as encrypted as its scenario says.
func (o Options) checkEncryption() error {
	switch s := o.Scenario; {
	case s.Encrypted && (o.Plain != nil || s.Relay.Players.Protocol == config.ProtocolPlain):
		return fmt.Errorf("%w: plain players cannot be encrypted", ErrOptions)
	case s.Encrypted && s.OnWeb():
		if o.Target != "" && !strings.HasPrefix(o.Target, "https://") {
			return fmt.Errorf("%w: encrypted web players need a target that starts with https://", ErrOptions)
		}
	case s.Encrypted && o.Target != "" && s.RelayKey == "":
		return fmt.Errorf("%w: encrypted needs the target's public key as relay_key", ErrOptions)
	case s.RelayKey != "" && o.Target == "":
		return fmt.Errorf("%w: relay_key is a target's; without one, set encrypted = true and a key is made", ErrOptions)
	}
	return nil
}

func (o Options) addToken(options *client.Options, player int) (err error) {
	if o.Token != nil {
		options.Token, err = o.Token(player)
	}
	return err
}

// makeKey gives the scenario's relay a key, beside any that it has, and returns the public one.
func (s *stack) makeKey(sc *scenario.Scenario) (string, error) {
	key, file := seal.GenerateKey(), filepath.Join(s.dir, "relay.key")
	sc.Relay.Players.KeyFiles = append([]string{file}, sc.Relay.Players.KeyFiles...)
	return key.Public().String(), os.WriteFile(file, key.File(), 0o600)
}
