package admin

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/throng-relay/throng/internal/config"
)

// A Setting is one key with its present value.
type Setting struct {
	Key   string `json:"key"`
	Value any    `json:"value"`
	Text  string `json:"text"` // the value as TOML
	Live  bool   `json:"live"`
}

// SettingList is the answer to GET and PATCH /api/v1/settings.
type SettingList struct {
	Settings []Setting `json:"settings"`
}

func (s *Server) settings(r *http.Request) (any, error) {
	return s.listSettings(r.URL.Query()["key"])
}

// listSettings takes keys and sections. With neither, it lists all.
func (s *Server) listSettings(names []string) (SettingList, error) {
	keys, err := selectKeys(names)
	if err != nil {
		return SettingList{}, failf(http.StatusBadRequest, "%v", err)
	}
	var list SettingList
	c := s.options.Settings.Config()
	values := c.Values()
	for _, key := range keys {
		text, err := c.Get(key.Name)
		if err != nil {
			return list, err
		}
		list.Settings = append(list.Settings, Setting{Key: key.Name, Value: values[key.Name], Text: text, Live: key.Live})
	}
	return list, nil
}

func selectKeys(names []string) ([]config.Key, error) {
	all := config.Keys()
	if len(names) == 0 {
		return all, nil
	}
	var keys []config.Key
	for _, name := range names {
		found := slices.DeleteFunc(slices.Clone(all), func(key config.Key) bool { return !strings.HasPrefix(key.Name, name+".") })
		if len(found) == 0 {
			key, err := config.Lookup(name)
			if err != nil {
				return nil, err
			}
			found = append(found, key)
		}
		for _, key := range found {
			if !slices.Contains(keys, key) {
				keys = append(keys, key)
			}
		}
	}
	return keys, nil
}

func (s *Server) changeSettings(r *http.Request) (any, error) {
	var body map[string]any
	if err := readJSON(r, &body); err != nil {
		return nil, err
	}
	if len(body) == 0 {
		return nil, failf(http.StatusBadRequest, `no setting is named; send an object such as {"aoi.radius": 50}`)
	}
	values := map[string]string{}
	for key, value := range body {
		switch value := value.(type) {
		case nil:
			return nil, failf(http.StatusBadRequest, "%s: null is not a value", strconv.Quote(key))
		case string: // as for --set
			values[key] = value
		default:
			values[key] = asTOML(value)
		}
	}
	if err := s.options.Settings.Set(values); err != nil {
		return nil, failf(http.StatusBadRequest, "%v", err)
	}
	return s.listSettings(slices.Sorted(maps.Keys(values)))
}

// asTOML rewrites decoded JSON, so that whatever GET returns as a value can be sent back.
func asTOML(value any) string {
	var parts []string
	switch value := value.(type) {
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	case []any:
		for _, item := range value {
			parts = append(parts, asTOML(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			parts = append(parts, fmt.Sprint(asTOML(key), " = ", asTOML(value[key])))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	text, _ := json.Marshal(value) // a string, a boolean or null, which cannot fail
	return string(text)
}
