//go:build outside

package console

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

// No name resolves, so the browser talks to the relay alone.
const firefoxPreferences = `user_pref("network.dns.disabled", true);
user_pref("network.proxy.type", 0);
user_pref("ui.prefersReducedMotion", 1);
user_pref("fission.autostart", false);
user_pref("dom.ipc.processPrelaunch.enabled", false);`

type object = map[string]any

// A firefox is one tab, driven through WebDriver BiDi.
type firefox struct {
	t     *testing.T
	ctx   context.Context
	conn  *websocket.Conn
	tab   string
	calls int
}

func openFirefox(t *testing.T, admin string) *firefox {
	ctx, cancel := context.WithTimeout(t.Context(), 5*patience)
	t.Cleanup(cancel)
	conn, _, err := websocket.Dial(ctx, startFirefox(ctx, t)+"/session", nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.CloseNow() }) // the browser is ended next
	f := &firefox{t: t, ctx: ctx, conn: conn}
	f.call("session.new", object{"capabilities": object{}}, new(any))
	var tab struct{ Context string }
	f.call("browsingContext.create", object{"type": "tab"}, &tab)
	f.tab = tab.Context
	f.call("browsingContext.navigate", object{"context": f.tab, "url": "http://" + admin + "/", "wait": "complete"}, new(any))
	return f
}

// startFirefox returns the address at which it takes commands.
func startFirefox(ctx context.Context, t *testing.T) string {
	profile := t.TempDir()
	if err := os.WriteFile(filepath.Join(profile, "user.js"), []byte(firefoxPreferences), 0o600); err != nil {
		t.Fatal(err)
	}
	browser := exec.CommandContext(ctx, "firefox-esr", "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0")
	browser.Env = append(os.Environ(), "HOME="+profile)
	browser.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	browser.Cancel = func() error { return syscall.Kill(-browser.Process.Pid, syscall.SIGKILL) }
	stderr, err := browser.StderrPipe()
	if err == nil {
		err = browser.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = browser.Wait() }) // it is killed
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		if address, found := strings.CutPrefix(lines.Text(), "WebDriver BiDi listening on "); found {
			go func() { _, _ = io.Copy(io.Discard, stderr) }()
			return address
		}
	}
	t.Fatal("Firefox did not say where it listens")
	return ""
}

func (f *firefox) call(method string, params object, result any) {
	f.t.Helper()
	f.calls++
	var answer struct {
		Message string
		Result  json.RawMessage
	}
	err := wsjson.Write(f.ctx, f.conn, object{"id": f.calls, "method": method, "params": params})
	if err == nil {
		err = wsjson.Read(f.ctx, f.conn, &answer)
	}
	if err == nil {
		err = json.Unmarshal(answer.Result, result)
	}
	if err != nil {
		f.t.Fatalf("%s: %v %s", method, err, answer.Message)
	}
}

func (f *firefox) evaluate(expression string) string {
	var answer struct{ Result struct{ Value string } }
	f.call("script.evaluate", object{"expression": "String(" + expression + ")", "target": object{"context": f.tab}, "awaitPromise": false}, &answer)
	return answer.Result.Value
}

func (f *firefox) press(keys string) {
	var actions []object
	for _, key := range keys {
		actions = append(actions, object{"type": "keyDown", "value": string(key)}, object{"type": "keyUp", "value": string(key)})
	}
	f.call("input.performActions", object{"context": f.tab, "actions": []object{{"type": "key", "id": "keys", "actions": actions}}}, new(any))
}
