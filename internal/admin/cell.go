package admin

import (
	"net/http"

	"github.com/throng-relay/throng/internal/config"
)

// Detached is the answer to POST /api/v1/cell/detach.
type Detached struct {
	Detached bool `json:"detached"`
}

func (s *Server) detachCell(*http.Request) (any, error) {
	if s.options.Settings.Config().Cluster.Role == config.RoleEdge {
		return nil, failf(http.StatusConflict, "an edge has no cell of its own; detach the cell at the origin")
	}
	if !s.options.Engine.DetachCell() {
		return nil, failf(http.StatusNotFound, "no cell is attached")
	}
	return Detached{Detached: true}, nil
}
