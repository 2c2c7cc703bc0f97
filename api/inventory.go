package api

import (
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/gluedex/gluedex/internal/inventory"
	"github.com/gluedex/gluedex/query"
)

var inventoryParams = []string{"where", "rank", "vo", "limit", "fields", "cursor"}

var inventoryRoutes = []route{
	{"GET", "/v1/storage", reads, inventoryParams, func(s *server, c *call) error { return s.listInventory(c, inventory.Storage, "storage") }},
	{"GET", "/v1/services", reads, inventoryParams, func(s *server, c *call) error { return s.listInventory(c, inventory.Services, "services") }},
	{"GET", "/v1/summary", reads, []string{"by", "where", "vo"}, (*server).summarise},
}

// listInventory replies with a [wire.Storage] or a [wire.Services], whose list has this key.
func (s *server) listInventory(c *call, kind *inventory.Kind, key string) error {
	request := inventory.Request{
		Where: c.text("where"), Rank: c.text("rank"), VO: c.text("vo"), Fields: c.list("fields"), Limit: math.MaxInt,
		Patience: queryTime,
	}
	window := c.window(defaultLimit)
	if len(request.Fields) > maxFields {
		c.refuse("fields has more than %d names", maxFields)
	}
	view, err := s.view(c)
	if err != nil {
		return err
	}
	request.Now = time.Now()
	answer, err := kind.List(c.r.Context(), view, request)
	if err != nil {
		return err
	}
	rows := inWindow(c, window, answer.Rows, func(r inventory.Row) position { return position{-r.Rank, r.Attribute("id").Text()} })
	out := c.stream(http.StatusOK, jsonType)
	out.buf = strconv.AppendUint(appendKey(append(out.buf, '{'), "revision"), view.Revision, 10)
	out.buf = strconv.AppendInt(appendKey(out.buf, "total"), int64(answer.Total), 10)
	out.buf = append(appendKey(out.buf, key), '[')
	for i := range rows { // held whole, since its ETag is a hash of it
		out.buf = appendRow(appendComma(out.buf, i > 0), &rows[i], answer.Fields)
	}
	out.buf = append(out.buf, "]}\n"...)
	out.close()
	return nil
}

func appendRow(b []byte, row *inventory.Row, fields []string) []byte {
	b = append(b, '{')
	for _, name := range fields {
		if v := row.Attribute(strings.ToLower(name)); v.Kind() != query.Undefined {
			b = appendValue(appendKey(b, name), v)
		}
	}
	if row.Ranked {
		b = appendNumber(appendKey(b, "rank"), row.Rank)
	}
	return append(b, '}')
}

func (s *server) summarise(c *call) error {
	view, err := s.view(c)
	if err != nil {
		return err
	}
	request := inventory.Request{Where: c.text("where"), VO: c.text("vo"), Now: time.Now(), Patience: queryTime}
	summary, err := inventory.Summarise(c.r.Context(), view, c.text("by"), request)
	if err != nil {
		return err
	}
	return c.reply(summary)
}
