package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/throng-relay/throng/internal/command"
	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/seal"
)

func newKeygenCommand() *cobra.Command {
	var out, show string
	cmd := &cobra.Command{
		Use:   "keygen",
		Short: "Make the key that encrypts players' traffic",
		Long: `Keygen writes a new private key to a file that only its owner can read, and prints the public key.
Name the file in players.key_files, and give players the public key as their RelayKey option.
It never overwrites a file, and never prints a private key.`,
		Example: `  throng keygen --out relay.key
  throng keygen --public relay.key     # print its public key again`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			key, err := keygen(out, show)
			if err != nil {
				return command.UsageError(err)
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), key.Public())
			return err
		},
	}
	cmd.Flags().StringVar(&out, "out", "", "write the private key to this new `FILE`")
	cmd.Flags().StringVar(&show, "public", "", "only print the public key of this `FILE`")
	return cmd
}

func keygen(out, show string) (*seal.PrivateKey, error) {
	switch {
	case (out == "") == (show == ""):
		return nil, errors.New("give either --out FILE to make a key, or --public FILE to print one's public key")
	case out == "-":
		return nil, errors.New("--out needs a file's name: a private key is never printed")
	case show != "":
		return config.ReadKey(show)
	}
	key := seal.GenerateKey()
	file, err := os.OpenFile(out, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("%s exists, and a key is never overwritten; choose another name", out)
	}
	if err != nil {
		return nil, err
	}
	_, err = file.Write(key.File())
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return nil, errors.Join(err, os.Remove(out))
	}
	return key, nil
}
