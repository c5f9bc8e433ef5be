//go:build !linux

package process

import (
	"errors"
	"fmt"
)

var errNeedsLinux = fmt.Errorf("it needs Linux: %w", errors.ErrUnsupported)

// BlockOutput needs Linux.
func (p *Process) BlockOutput() (release func(), err error) { return nil, errNeedsLinux }

// PeakRSS needs Linux.
func (p *Process) PeakRSS() (int64, error) { return 0, errNeedsLinux }
