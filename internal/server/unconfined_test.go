package server_test

import (
	"io"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gluedex/gluedex/client/wire"
	"github.com/gluedex/gluedex/internal/auth"
	"github.com/gluedex/gluedex/internal/server/servertest"
)

func TestPullsFromBeforeAuthenticationAreWarnedOfAndThenConfined(t *testing.T) {
	t.Parallel()
	w := startWeb(t)
	w.pages.Store("/alpha", "site: BETA\nendpoint: https://ce.beta.example.org/arex\nvos: [atlas]\ntotal_slots: 100\n")
	open := servertest.Start(t, w.config)
	if _, err := open.Client.AddPull(t.Context(), "ALPHA", wire.PullRequest{URL: w.URL + "/alpha"}); err != nil {
		t.Fatal(err)
	}
	open.Stop()

	var warnings atomic.Int32
	count := func(_ []string, a slog.Attr) slog.Attr {
		if a.Key == slog.MessageKey && strings.Contains(a.Value.String(), "may publish any site") {
			warnings.Add(1)
		}
		return a
	}
	config := open.Config
	config.Logger = slog.New(slog.NewTextHandler(io.Discard, &slog.HandlerOptions{ReplaceAttr: count}))
	var token string
	token, config.Auth.AdminTokenHash = auth.NewToken()
	admin := servertest.Start(t, config).Client
	admin.Token = token
	servertest.Eventually(t, "the leader warns", func() bool { return warnings.Load() > 0 })

	if _, err := admin.Bind(t.Context(), "top", wire.BindingRequest{Aggregate: true}); err != nil {
		t.Fatal(err)
	}
	servertest.Eventually(t, "the pull may not publish another site", func() bool {
		got, err := admin.Pull(t.Context(), "ALPHA")
		return err == nil && strings.Contains(got.Pulls[0].LastError, "out-of-scope")
	})
	if n := warnings.Load(); n != 1 {
		t.Errorf("it warned %d times", n)
	}
}
