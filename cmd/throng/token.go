package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/throng-relay/throng/internal/command"
	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/settings"
	"github.com/throng-relay/throng/internal/token"
)

const defaultTokenLife = time.Minute

type tokenOptions struct {
	source             config.Source
	key, zone, subject string
	life               time.Duration
	claims             []string
}

func newTokenCommand() *cobra.Command {
	var options tokenOptions
	cmd := &cobra.Command{
		Use:   "token",
		Short: "Mint a join token for trials",
		Long: `Token prints one single-use join token. In production, the game's backend signs its own.

It signs with --key, or else with the first key of the relay's settings that can sign:
those of token.key_files, then THRONG_TOKEN_SECRET.`,
		Example: `  throng token --config throng.toml --subject ann
  throng token --key signing.pem --zone north --life 5m --claim level=12 --claim guild=Owls`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options.source.Env = os.Environ()
			text, err := options.mint()
			if err != nil {
				return command.UsageError(err)
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), text)
			return err
		},
	}
	addConfigFlags(cmd, &options.source)
	flags := cmd.Flags()
	flags.StringVar(&options.key, "key", "", "sign with the private key or the secret in this `FILE`")
	flags.StringVar(&options.zone, "zone", "", "the `ZONE` that the token is good for (default cluster.zone)")
	flags.StringVar(&options.subject, "subject", "", "the player's `NAME` or id, as the claim sub")
	flags.DurationVar(&options.life, "life", 0, "how long the token is good for (default 1m, or token.max_life if that is less)")
	flags.StringArrayVar(&options.claims, "claim", nil, "add a claim as `NAME=VALUE`, where VALUE is JSON or plain text; may be repeated")
	return cmd
}

func (o tokenOptions) mint() (string, error) {
	cfg, err := o.source.Load()
	if err != nil {
		return "", err
	}
	if o.life > cfg.Token.MaxLife {
		return "", fmt.Errorf("--life %v is longer than token.max_life, %v, so the relay would refuse the token", o.life, cfg.Token.MaxLife)
	}
	keys, err := o.signingKeys(cfg)
	if err != nil {
		return "", err
	}
	if keys.Len() == 0 {
		return "", errors.New("there is no key to sign with; give --key, token.key_files or " + config.EnvTokenSecret)
	}
	claims, err := parseClaims(o.claims)
	if err != nil {
		return "", err
	}
	life := cmp.Or(o.life, min(defaultTokenLife, cfg.Token.MaxLife))
	return token.Mint(keys, cmp.Or(o.zone, cfg.Cluster.Zone), o.subject, life, claims, time.Now())
}

func (o tokenOptions) signingKeys(cfg config.Config) (*token.Keys, error) {
	if o.key != "" {
		return token.LoadKeys([]string{o.key})
	}
	secret, err := config.ReadSecret(o.source.Env, config.EnvTokenSecret, "", "")
	if err != nil {
		return nil, err
	}
	return cfg.Token.Keys(secret)
}

func parseClaims(pairs []string) (map[string]any, error) {
	claims := map[string]any{}
	for _, pair := range pairs {
		name, value, ok := strings.Cut(pair, "=")
		if !ok || name == "" {
			return nil, fmt.Errorf("--claim %s: write NAME=VALUE", settings.Quote(pair))
		}
		if json.Valid([]byte(value)) {
			claims[name] = json.RawMessage(value) // which keeps every digit of a long id
		} else {
			claims[name] = value
		}
	}
	return claims, nil
}
