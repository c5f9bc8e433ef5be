package admin

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/settings"
)

const maxAnswer = 512 << 20 // room for a list of the most players that a relay allows

// A Client calls one relay's API.
type Client struct {
	base  string
	token config.Secret
	http  http.Client
}

// NewClient takes an address as admin.listen does, or an http or https URL.
func NewClient(address string, token config.Secret) (*Client, error) {
	base, err := baseURL(address)
	if err != nil {
		return nil, err
	}
	return &Client{base: base, token: token, http: http.Client{
		// No proxy and no redirect, so that the token goes only where it was meant to.
		Transport:     &http.Transport{DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

func baseURL(address string) (string, error) {
	if !strings.Contains(address, "://") {
		listen := config.Admin{Listen: address}
		if err := listen.Tidy(); err == nil && strings.HasPrefix(listen.Listen, ":") {
			return "http://127.0.0.1" + listen.Listen, nil
		} else if err == nil && listen.Listen != "" {
			return "http://" + listen.Listen, nil
		}
	} else if u, err := url.Parse(address); err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != "" {
		return u.Scheme + "://" + u.Host + strings.TrimSuffix(u.EscapedPath(), "/"), nil
	}
	return "", fmt.Errorf(`%s is not an admin address; write "host:port" or an http or https URL`, settings.Quote(settings.HideCredentials(address)))
}

// Call sends body, unless it is nil, to a path under /api/v1, and decodes the answer. A refusal is an *Error.
func (c *Client) Call(ctx context.Context, method, path string, body, answer any) error {
	request, err := c.newRequest(ctx, method, "/api/v1"+path, body)
	if err != nil {
		return err
	}
	response, err := c.http.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("no relay answers at %s: %w", c.base, failure.Err)
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	decoder := json.NewDecoder(io.LimitReader(response.Body, maxAnswer))
	if response.StatusCode != http.StatusOK {
		refusal := &Error{Status: response.StatusCode}
		if decoder.Decode(refusal) != nil || refusal.Message == "" {
			return fmt.Errorf("%s answered with status %d; is it a relay's admin port?", c.base, response.StatusCode)
		}
		return refusal
	}
	if err := decoder.Decode(answer); err != nil {
		return fmt.Errorf("the answer of %s is not the admin API's: %w", c.base, err)
	}
	return nil
}

// Metrics returns the text of /metrics.
func (c *Client) Metrics(ctx context.Context) ([]byte, error) {
	request, err := c.newRequest(ctx, http.MethodGet, "/metrics", nil)
	if err != nil {
		return nil, err
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", request.URL, response.Status)
	}
	return io.ReadAll(io.LimitReader(response.Body, maxAnswer))
}

func (c *Client) newRequest(ctx context.Context, method, path string, body any) (*http.Request, error) {
	var content bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&content).Encode(body); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.base+path, &content)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if c.token.IsSet() {
		request.Header.Set("Authorization", "Bearer "+string(c.token.Bytes()))
	}
	return request, nil
}
