package client

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"

	"github.com/gluedex/gluedex/client/wire"
)

// ReportOutcomes says what became of jobs. They are taken all together or not at all.
func (c *Client) ReportOutcomes(ctx context.Context, outcomes ...wire.Outcome) (*wire.Reported, error) {
	return writeJSON[wire.Reported](ctx, c, http.MethodPost, "/v1/outcomes", outcomes)
}

// ReportTransfers enters measurements of links. They are taken all together or not at all.
func (c *Client) ReportTransfers(ctx context.Context, transfers ...wire.Transfer) (*wire.Reported, error) {
	return writeJSON[wire.Reported](ctx, c, http.MethodPost, "/v1/transfers", transfers)
}

// ReportOutcomeFile is [Client.ReportOutcomes] for a file of them in JSON.
func (c *Client) ReportOutcomeFile(ctx context.Context, file []byte) (*wire.Reported, error) {
	return fetch[wire.Reported](ctx, c, write(http.MethodPost, "/v1/outcomes", nil, file))
}

// ReportTransferFile takes the output of iperf3, whose data went from one end to the other.
// With both ends empty, it takes transfers in JSON.
func (c *Client) ReportTransferFile(ctx context.Context, file []byte, from, to string) (*wire.Reported, error) {
	return fetch[wire.Reported](ctx, c, write(http.MethodPost, "/v1/transfers", url.Values{"from": {from}, "to": {to}}, file))
}

// Links returns the forecasts for links. An end that is not empty selects them.
func (c *Client) Links(ctx context.Context, from, to string, limit int) (*wire.Links, error) {
	return fetch[wire.Links](ctx, c, c.read(http.MethodGet, "/v1/transfers", url.Values{"from": {from}, "to": {to}, "limit": optional(&limit)}, nil))
}

// Waits returns the forecasts of queue waits, of one site or, if that is empty, of all.
func (c *Client) Waits(ctx context.Context, site string, limit int) (*wire.Waits, error) {
	return fetch[wire.Waits](ctx, c, c.read(http.MethodGet, "/v1/waits", url.Values{"site": {site}, "limit": optional(&limit)}, nil))
}

// Runs lists runs, the latest first.
func (c *Client) Runs(ctx context.Context, limit int) (*wire.Runs, error) {
	return fetch[wire.Runs](ctx, c, c.read(http.MethodGet, "/v1/runs", url.Values{"limit": optional(&limit)}, nil))
}

// Run returns the standing of each queue in a run.
func (c *Client) Run(ctx context.Context, name string) (*wire.Run, error) {
	return fetch[wire.Run](ctx, c, c.read(http.MethodGet, "/v1/runs/"+url.PathEscape(name), nil, nil))
}

// SetRun changes a run's settings, and starts the run if it is new.
func (c *Client) SetRun(ctx context.Context, name string, settings wire.RunSettings) (*wire.Changed, error) {
	return writeJSON[wire.Changed](ctx, c, http.MethodPut, "/v1/runs/"+url.PathEscape(name), settings)
}

// ForgetRun removes a run's reputations.
func (c *Client) ForgetRun(ctx context.Context, name string) (*wire.Changed, error) {
	return fetch[wire.Changed](ctx, c, write(http.MethodDelete, "/v1/runs/"+url.PathEscape(name), nil, nil))
}

func writeJSON[T any](ctx context.Context, c *Client, method, path string, v any) (*T, error) {
	body, err := json.Marshal(v)
	if err != nil {
		return nil, err
	}
	return fetch[T](ctx, c, write(method, path, nil, body))
}
