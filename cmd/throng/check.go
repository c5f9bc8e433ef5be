package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/throng-relay/throng/internal/command"
	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/settings"
)

func newCheckCommand() *cobra.Command {
	var source config.Source
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Check the configuration and print the effective settings",
		Long: `Check reads the settings, secrets and keys as run would, without opening a port.
It prints every setting as TOML, or names each fault and where it is. Secrets are never printed.`,
		Example: `  throng check --config throng.toml
  throng check > throng.toml      # start a file from the defaults`,
		Args: onlyConfigFlags,
		RunE: func(cmd *cobra.Command, _ []string) error {
			source.Env = os.Environ()
			cfg, err := check(source)
			if err != nil {
				return command.UsageError(err)
			}
			return printSettings(cmd.OutOrStdout(), cfg, asJSON)
		},
	}
	addConfigFlags(cmd, &source)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return cmd
}

func check(source config.Source) (config.Config, error) {
	cfg, err := source.Load()
	if err != nil {
		return cfg, err
	}
	secrets, err := cfg.Secrets(source.Env)
	if err != nil {
		return cfg, err
	}
	return cfg, cfg.CheckKeys(secrets)
}

func printSettings(w io.Writer, cfg config.Config, asJSON bool) error {
	if asJSON {
		return json.NewEncoder(w).Encode(cfg.Values())
	}
	_, err := fmt.Fprint(w, cfg.TOML())
	return err
}

// addConfigFlags adds --config and --set, which fill source.
func addConfigFlags(cmd *cobra.Command, source *config.Source) {
	cmd.Flags().StringVar(&source.File, "config", "", "read settings from this TOML `FILE`")
	cmd.Flags().StringArrayVar(&source.Set, "set", nil, "override one setting with `KEY=VALUE`; may be repeated")
	// Both fail only for a flag that does not exist.
	cobra.CheckErr(cmd.MarkFlagFilename("config", "toml"))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("set", command.CompleteSetting))
}

// onlyConfigFlags refuses arguments, which are most likely a file or a setting that lacks its flag.
func onlyConfigFlags(_ *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("unexpected argument %s; name a file with --config and a setting with --set", settings.Quote(args[0]))
	}
	return nil
}
