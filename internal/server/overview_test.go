package server

import (
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"testing"
	"time"

	"pgregory.net/rapid"

	"lookout/internal/event"
	"lookout/internal/store"
)

func total(counts []int) (sum int) {
	for _, n := range counts {
		sum += n
	}
	return sum
}

func TestOverview(t *testing.T) {
	s := newSite(t, Options{})
	for range 3 {
		s.run("looping", "node main.js", crash("total"))
	}
	s.run("100%", "node tax.js", crash("tax")+crash("tax")+crash("tax")+crash("tax"))
	s.run("100%", "node tax.js", "")
	s.rec.Record(&event.Event{Time: s.clock, Session: event.Session{ID: "looping", Ended: true}})
	must(t, s.rec.Flush())

	o := call[store.Overview](s, "overview?project="+url.QueryEscape(shop), "", http.StatusOK)
	p := o.Projects[0]
	if got := fmt.Sprint(p.Sessions, p.Active, p.Stuck, p.EndedOpen, total(p.Seen), total(p.Fixed)); got != "2 1 1 1 4 1" {
		t.Errorf("sessions, active, stuck, ended open, seen, fixed: %s", got)
	}
	if frequent, costly := o.Frequent[0], o.Costly[0]; frequent.Occurrences != 4 || frequent.SessionID != "100%" || costly.SpentMS != 3000 || costly.Place != "src/cart.js:2:24" {
		t.Errorf("%+v, %+v", frequent, costly)
	}
	for query, want := range map[string]string{"open=true": "looping", "search=%25": "100%", "search=LOOP": "looping"} {
		if o := call[store.Overview](s, "overview?"+query, "", http.StatusOK); o.Matching != 1 || o.Sessions[0].ID != want {
			t.Errorf("%s: %+v", query, o.Sessions)
		}
	}
}

func TestTheOverviewKeepsUpWithTheStore(t *testing.T) {
	s := newSite(t, Options{})
	period, _ := periodOf(defaultPeriod, s.clock)
	query, kept := store.OverviewQuery{Period: period, Limit: 3}, store.NewOverviewer(s.store)
	rapid.Check(t, func(rt *rapid.T) {
		for range rapid.IntRange(0, 3).Draw(rt, "writes") {
			id := rapid.SampledFrom([]string{"a", "b", "c", "d"}).Draw(rt, "session")
			if output := rapid.SampledFrom([]string{"", crash("total"), crash("tax"), "gone"}).Draw(rt, "output"); output == "gone" {
				must(t, s.store.Forget(t.Context(), id))
			} else {
				s.run(id, "node a.js", output)
			}
		}
		got, err := kept.Overview(t.Context(), query)
		want, freshErr := store.NewOverviewer(s.store).Overview(t.Context(), query)
		if err != nil || freshErr != nil || !reflect.DeepEqual(got, want) {
			rt.Fatalf("got %+v (%v), want %+v (%v)", got, err, want, freshErr)
		}
	})
}

func TestTheOverviewCountsWhatTheProjectLists(t *testing.T) {
	s, project := newSite(t, Options{}), "project/"+url.PathEscape(shop)
	rapid.Check(t, func(t *rapid.T) {
		s.run(rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "session"), rapid.SampledFrom([]string{"node a.js", "node b.js"}).Draw(t, "command"),
			rapid.SampledFrom([]string{"", crash("total"), crash("tax"), crash("ship")}).Draw(t, "output"))
		v, p := call[view](s, project+"/snapshot", "", http.StatusOK), call[store.Overview](s, "overview", "", http.StatusOK).Projects[0]
		stuck := 0
		for _, c := range v.Active {
			if c.Stuck {
				stuck++
			}
		}
		if p.Active != len(v.Active) || p.Health != v.Health || p.Stuck != stuck {
			t.Fatalf("the overview has %+v, the project %s with %d stuck", p, counts(v), stuck)
		}
	})
}

func TestPeriodsFollowTheLocalClock(t *testing.T) {
	now := time.Date(2027, 1, 4, 3, 10, 0, 0, time.FixedZone("", 5*3600+1800))
	for span, want := range map[string]string{"24h": "01-03 04:00", "7d": "12-28 06:00", "30d": "12-06 00:00"} {
		if period, _ := periodOf(span, now); time.UnixMilli(period.Start).In(now.Location()).Format("01-02 15:04") != want {
			t.Errorf("%s: %+v, want a start at %s", span, period, want)
		}
	}
}
