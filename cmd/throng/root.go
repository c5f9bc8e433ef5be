package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/throng-relay/throng/bench/cli"
	"github.com/throng-relay/throng/internal/command"
)

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "throng",
		Short: "A multicore UDP relay for online games",
		Long: `Throng stands in front of a single-threaded game server, the cell. The cell sends each
object's state once. Throng works out who should see it, and sends it to thousands of players.

` + command.ExitCodeHelp,
		Example: `  throng demo
  throng run --config throng.toml`,
		Version:       buildVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate(versionLine() + "\n")
	root.AddCommand(
		newRunCommand(),
		newCheckCommand(),
		newCtlCommand(),
		newReplayCommand(),
		newKeygenCommand(),
		newTokenCommand(),
		newVersionCommand(),
	)
	root.AddCommand(cli.Commands(buildVersion())...)
	addCompletionCommand(root)
	return root
}

func addCompletionCommand(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	examples := map[string]string{
		"completion": "  source <(throng completion bash)",
		"bash":       "  source <(throng completion bash)",
		"zsh":        "  source <(throng completion zsh)",
		"fish":       "  throng completion fish | source",
		"powershell": "  throng completion powershell | Out-String | Invoke-Expression",
	}
	if completion, _, err := root.Find([]string{"completion"}); err == nil {
		walkCommands(completion, func(cmd *cobra.Command) { cmd.Example = examples[cmd.Name()] })
	}
}

// execute runs the command that args name, reports its error and returns the exit code.
func execute(root *cobra.Command, args []string) int {
	started := false
	walkCommands(root, func(cmd *cobra.Command) {
		if cmd.HasParent() && !cmd.Runnable() {
			refuseUnknownSubcommands(cmd)
		}
		if run := cmd.RunE; run != nil {
			cmd.RunE = func(cmd *cobra.Command, args []string) error {
				started = true
				return run(cmd, args)
			}
		}
	})
	root.SetArgs(args)
	cmd, err := root.ExecuteC()
	if err == nil {
		return command.ExitOK
	}
	fmt.Fprintf(root.ErrOrStderr(), "throng: %v\n", err)
	if !started { // cobra refused a command, a flag or an argument
		fmt.Fprintf(root.ErrOrStderr(), "Run '%s --help' for usage.\n", cmd.CommandPath())
		return command.ExitUsage
	}
	return command.ExitCode(err)
}

// refuseUnknownSubcommands keeps a misspelled subcommand from printing help and exiting with success.
func refuseUnknownSubcommands(group *cobra.Command) {
	group.Args = cobra.NoArgs
	group.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
}

func walkCommands(cmd *cobra.Command, visit func(*cobra.Command)) {
	visit(cmd)
	for _, child := range cmd.Commands() {
		walkCommands(child, visit)
	}
}
