//go:build outside

package console

import (
	"fmt"
	"testing"
	"time"

	"github.com/go-rod/rod/lib/input"
)

// WebDriver's codes for keys.
const enter, escape, up, left, right, erase = "\uE007", "\uE00C", "\uE013", "\uE012", "\uE014", "\uE003"

type keyboard interface {
	press(keys string)
	evaluate(expression string) string
}

func (p page) press(keys string) {
	named := map[string]input.Key{
		enter: input.Enter, escape: input.Escape, up: input.ArrowUp, left: input.ArrowLeft, right: input.ArrowRight, erase: input.Backspace,
	}
	for _, letter := range keys {
		key, isNamed := named[string(letter)]
		if !isNamed {
			key = input.Key(letter)
		}
		p.Keyboard.MustType(key)
	}
}

func (p page) evaluate(expression string) string {
	return p.MustEval("() => String(" + expression + ")").Str()
}

func TestTypingSetsWhatCtlWould(t *testing.T) {
	for name, open := range map[string]func(*testing.T, string) keyboard{
		"chromium": func(t *testing.T, admin string) keyboard { return open(t, admin) },
		"firefox":  func(t *testing.T, admin string) keyboard { return openFirefox(t, admin) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := startRelay(t, "aoi.radius=50", "aoi.max_visible=200")
			checkTyping(t, r, open(t, r.Addrs().Admin))
		})
	}
}

func checkTyping(t *testing.T, r operated, k keyboard) {
	await := func(expression, want string) {
		t.Helper()
		for deadline := time.Now().Add(patience); k.evaluate(expression) != want; time.Sleep(50 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("%s is %q, want %q", expression, k.evaluate(expression), want)
			}
		}
	}
	const refusal = `document.getElementById("tuning-error").textContent`
	box := func(field string) string { return fmt.Sprintf(`document.getElementById("value-%s")`, field) }
	typeInto := func(field, keys string) {
		k.evaluate(fmt.Sprintf("(%s.focus(), %[1]s.select())", box(field)))
		k.press(keys)
	}
	await(box("radius")+"?.value", "50")

	for _, c := range []struct{ field, key, keys, text, stays string }{
		{"radius", "aoi.radius", "12,5", "12,5", "50"},
		{"max_visible", "aoi.max_visible", "abc", "abc", "200"},
		{"max_visible", "aoi.max_visible", erase, "", "200"},
		{"sendrate", "sync.sendrate", "5000", "5000", "60"},
	} {
		typeInto(c.field, c.keys+enter)
		await(refusal, fmt.Sprint(r.set(c.key, c.text)))
		await(box(c.field)+".value", c.stays)
		k.press(escape)
		await(refusal, "")
	}

	typeInto("radius", "7"+escape+enter)
	typeInto("budget", up+enter)
	typeInto("sendrate", "12.5"+enter)
	r.await("radius 50, sendrate 12.5, cap 200, budget 0")
	typeInto("budget", "512KB"+enter)
	typeInto("max_visible", "0"+enter)
	r.await("radius 50, sendrate 12.5, cap 0, budget 512000")

	typeInto("radius", left)
	if err := r.set("aoi.radius", "80"); err != nil {
		t.Fatal(err)
	}
	await(box("radius")+".value", "80")
	typeInto("radius", "50"+enter)
	typeInto("sendrate", "50"+enter)
	r.await("radius 50, sendrate 50, cap 0, budget 512000")
	await(`document.getElementById("slider-sendrate").ariaValueText`, "50")
	k.evaluate(`document.getElementById("slider-sendrate").focus()`)
	k.press(right)
	r.await("radius 50, sendrate 60, cap 0, budget 512000")
}
