package command

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/throng-relay/throng/internal/config"
)

// CompleteSetting offers KEY= for each setting that starts with what was typed.
func CompleteSetting(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var completions []cobra.Completion
	for _, key := range config.Keys() {
		if strings.HasPrefix(key.Name, typed) {
			completions = append(completions, cobra.CompletionWithDesc(key.Name+"=", key.Doc))
		}
	}
	return completions, cobra.ShellCompDirectiveNoSpace | cobra.ShellCompDirectiveNoFileComp
}
