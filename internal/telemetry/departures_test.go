package telemetry

import "testing"

func TestOnlyTheLatestDeparturesAreKept(t *testing.T) {
	var d Departures
	ids := make([]SessionID, maxDepartures+2)
	for i := range ids {
		ids[i] = NewSessionID()
		d.Add(Departure{Session: ids[i]})
	}
	for text, want := range map[string]bool{
		ids[0].String(): false, ids[1].String(): false, ids[2].String(): true, ids[len(ids)-1].String(): true, "": false, "ab": false, "x": false,
	} {
		if _, found := d.Find(text); found != want {
			t.Errorf("%q: found is %v", text, found)
		}
	}
}
