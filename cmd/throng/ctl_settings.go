package main

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/throng-relay/throng/internal/admin"
	"github.com/throng-relay/throng/internal/command"
	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/settings"
)

func (c *ctl) getCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "get [KEY|SECTION]...",
		Short:   "Show settings",
		Long:    "Get shows the settings as the operator gave them. Status shows what the cell and the governor have made of them.",
		Example: "  throng ctl get\n  throng ctl get aoi sync.sendrate",
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
			return completeKeys(config.Keys(), ""), cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			return askRelay(c, cmd, apiRequest{method: http.MethodGet, path: "/settings?" + url.Values{"key": args}.Encode()}, showSettings)
		},
	}
}

func (c *ctl) setCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "set KEY=VALUE...",
		Short: "Change live settings",
		Long: `Set changes all of the settings or, if one is refused, none. A VALUE is written as in TOML, and a string
needs no quotes. The file is not written, so the change lasts until a reload or a restart.`,
		Example: "  throng ctl set aoi.radius=25\n  throng ctl set sync.sendrate=10 sync.budget=32KiB",
		Args:    cobra.MinimumNArgs(1),
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
			live := slices.DeleteFunc(config.Keys(), func(key config.Key) bool { return !key.Live })
			return completeKeys(live, "="), cobra.ShellCompDirectiveNoSpace | cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			values := map[string]string{}
			for _, pair := range args {
				key, value, ok := strings.Cut(pair, "=")
				if !ok {
					return command.UsageError(fmt.Errorf("%s has no value; write KEY=VALUE", settings.Quote(pair)))
				}
				values[strings.TrimSpace(key)] = value
			}
			return askRelay(c, cmd, apiRequest{http.MethodPatch, "/settings", values}, showSettings)
		},
	}
}

func showSettings(out textTable, list admin.SettingList) {
	for _, setting := range list.Settings {
		out.row(setting.Key + " = " + setting.Text)
	}
}

func completeKeys(keys []config.Key, suffix string) (completions []cobra.Completion) {
	for _, key := range keys {
		completions = append(completions, cobra.CompletionWithDesc(key.Name+suffix, key.Doc))
	}
	return completions
}
