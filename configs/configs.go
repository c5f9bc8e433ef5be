// Package configs embeds the load tester's scenarios.
package configs

import "embed"

// Scenarios holds the built-in scenarios, as scenarios/NAME.toml.
//
//go:embed scenarios/*.toml
var Scenarios embed.FS
