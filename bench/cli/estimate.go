package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/throng-relay/throng/bench/internal/loadtest/report"
	"github.com/throng-relay/throng/bench/internal/scenario"
	"github.com/throng-relay/throng/internal/command"
)

func newEstimateCommand() *cobra.Command {
	var set []string
	var layout string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "estimate SCENARIO",
		Short: "Work out a scenario's bandwidth without running it",
		Long: `Estimate applies the load formula: visible objects × players × updates a second × state size.
It finds the size by coding sample states as the relay would, with their layout.
It warns if objects can get from the edge of the area of interest into the line of sight between two updates.

` + scenarioHelp(),
		Example: `  throng estimate zone
  throng estimate crowd --set players=400 --set sync.sendrate=10
  throng estimate zone --layout "x:f32/0.01 y:f32/0.01 yaw:deg/256 hp:u16"`,
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := scenario.Load(args[0], set)
			if err != nil {
				return command.UsageError(err)
			}
			if s.Stretch != nil {
				return command.UsageError(errors.New("the formula does not fit a recording; throng bench measures one"))
			}
			estimate := s.Estimate()
			if cmd.Flags().Changed("layout") {
				if estimate, err = s.EstimateLayout(layout); err != nil {
					return command.UsageError(fmt.Errorf("--layout: %w", err))
				}
			}
			if asJSON {
				return json.NewEncoder(cmd.OutOrStdout()).Encode(estimate)
			}
			_, err = io.WriteString(cmd.OutOrStdout(), report.EstimateTable(estimate))
			return err
		},
	}
	takeScenario(cmd, &set)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	cmd.Flags().StringVar(&layout, "layout", "", "take states to hold these `FIELDS`, of which every float moves")
	return cmd
}
