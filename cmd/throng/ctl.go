package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/throng-relay/throng/internal/admin"
	"github.com/throng-relay/throng/internal/command"
	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/logging"
)

const envAdminListen = config.EnvPrefix + "ADMIN_LISTEN"

// ctl holds the flags that all of its subcommands share.
type ctl struct {
	address, tokenFile string
	timeout            time.Duration
	asJSON             bool
}

func newCtlCommand() *cobra.Command {
	c := new(ctl)
	cmd := &cobra.Command{
		Use:   "ctl",
		Short: "Inspect and steer a running relay",
		Long: `Ctl calls a relay's admin API. It prints tables for people, and with --json the API's answer.
The token, if the relay has one, comes from THRONG_ADMIN_TOKEN or --token-file.`,
		Example: `  throng ctl status
  throng ctl set aoi.radius=25
  throng ctl --admin 10.0.0.5:4003 --token-file admin.token players --sort rtt`,
	}
	flags := cmd.PersistentFlags()
	flags.StringVar(&c.address, "admin", "", "the relay's admin `ADDRESS` or URL (default "+envAdminListen+", or "+config.Default().Admin.Listen+")")
	flags.StringVar(&c.tokenFile, "token-file", "", "read the admin token from this `FILE`")
	flags.DurationVar(&c.timeout, "timeout", 10*time.Second, "how long to wait for the answer")
	flags.BoolVar(&c.asJSON, "json", false, "print one JSON object")
	cmd.AddCommand(c.statusCommand(), c.playersCommand(), c.getCommand(), c.setCommand(), c.kickCommand(), c.whyCommand(), c.zonesCommand(), c.detachCommand())
	cmd.AddCommand(c.objectCommand(), c.trafficCommand())
	return cmd
}

type apiRequest struct {
	method, path string
	body         any
}

// askRelay sends a request and prints the answer, as it came or through show.
func askRelay[T any](c *ctl, cmd *cobra.Command, request apiRequest, show func(textTable, T)) error {
	raw, err := c.call(cmd.Context(), request)
	if err != nil {
		return err
	}
	if c.asJSON {
		_, err := fmt.Fprintf(cmd.OutOrStdout(), "%s\n", raw)
		return err
	}
	var answer T
	if err := json.Unmarshal(raw, &answer); err != nil {
		return fmt.Errorf("the answer is not the admin API's: %w", err)
	}
	out := newTextTable(cmd.OutOrStdout())
	show(out, answer)
	return out.Flush()
}

func (c *ctl) call(ctx context.Context, request apiRequest) (json.RawMessage, error) {
	if c.timeout <= 0 {
		return nil, command.UsageError(errors.New("--timeout must be above 0"))
	}
	token, err := config.ReadSecret(os.Environ(), config.EnvAdminToken, "--token-file", c.tokenFile)
	if err != nil {
		return nil, command.UsageError(err)
	}
	client, err := admin.NewClient(cmp.Or(c.address, os.Getenv(envAdminListen), config.Default().Admin.Listen), token)
	if err != nil {
		return nil, command.UsageError(err)
	}
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	var raw json.RawMessage
	err = client.Call(ctx, request.method, request.path, request.body, &raw)
	return raw, explainRefusal(err)
}

func explainRefusal(err error) error {
	refusal, ok := errors.AsType[*admin.Error](err)
	if !ok {
		return err
	}
	message := logging.Escape(strings.ReplaceAll(refusal.Message, "\n", "; "))
	switch refusal.Status {
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge:
		return command.UsageError(errors.New(message))
	case http.StatusUnauthorized:
		return command.UsageError(fmt.Errorf("%s; give it in %s or with --token-file", message, config.EnvAdminToken))
	}
	return errors.New(message)
}

// A textTable lines up columns, and keeps their text from steering the terminal.
type textTable struct{ *tabwriter.Writer }

func newTextTable(w io.Writer) textTable { return textTable{tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)} }

func (t textTable) row(cells ...any) {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		texts[i] = logging.Escape(fmt.Sprint(cell))
	}
	fmt.Fprintln(t, strings.Join(texts, "\t"))
}
