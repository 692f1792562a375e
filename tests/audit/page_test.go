package audit_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	h "keyward/tests/harness"
)

// browser opens a file in headless Chromium. The test fails if the page loads anything else, or has an error.
func browser(t *testing.T, file string) context.Context {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(h.Tool(t, "chromium", "bin", "chromium")),
		chromedp.DisableGPU, chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), 3*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)

	var mutex sync.Mutex
	var events []string
	h.Must(t, chromedp.Listen(ctx, func(event any) {
		mutex.Lock()
		defer mutex.Unlock()
		switch event := event.(type) {
		case *network.EventRequestWillBeSent:
			events = append(events, event.Request.URL)
		case *runtime.EventExceptionThrown:
			events = append(events, h.JSON(event.ExceptionDetails))
		}
	}))
	t.Cleanup(func() {
		mutex.Lock()
		defer mutex.Unlock()
		h.Equal(t, "what the page loaded or threw", fmt.Sprint(events), "[file://"+file+"]")
	})
	h.Must(t, chromedp.Do(ctx, chromedp.Navigate("file://"+file)))
	return ctx
}

func TestHTMLReport(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	const markup = `</script><img src=x onerror="document.title=1">{{script}}`
	secrets := c.Task("consul_acl_sync", `{return_secrets: true,
		policies: [{name: shop, rules: [{key_prefix: shop/, policy: write}, {key: %q, policy: read}, {service: shop, policy: write}]},
			{name: freeze, rules: [{key_prefix: shop/, policy: deny}]}, {name: metrics, rules: [{keyring: read}]}],
		roles: [{name: storefront, policies: [shop]}],
		tokens: [{name: checkout, roles: [storefront]}, {name: frozen, roles: [storefront], policies: [freeze]}, {name: %[1]q, policies: [metrics]}]}`, markup).Run().OK()
	exposed := c.TokenWith("exposed", `key "a" { policy = "read" }`)
	c.Put("token", "{Description: copy of %s}", exposed)

	cmd := h.Command(t, h.Binary(t), "audit", "--format", "html")
	cmd.Env = append(cmd.Env, fmt.Sprint("CONSUL_HTTP_ADDR=127.0.0.1:", c.Port), "CONSUL_HTTP_TOKEN="+c.Root)
	page := h.Output(t, cmd)
	h.Lacks(t, page, c.Root, exposed, secrets.Text("secrets.checkout"), secrets.Text("secrets.frozen"))
	ctx := browser(t, h.WriteFile(t, filepath.Join(t.TempDir(), "audit.html"), page))
	evaluate := func(script string) string {
		value, err := chromedp.Run(ctx, chromedp.Evaluate[string](script))
		h.Must(t, err)
		return value
	}
	text := func(selector string) string {
		return evaluate(fmt.Sprintf("document.querySelector(%q).innerText", selector))
	}
	click := func(selector chromedp.CSS) { h.Must(t, chromedp.Do(ctx, chromedp.Click(selector))) }

	h.Contains(t, text("#findings"), "admin", "gossip key", markup)
	h.Contains(t, text("#rows"), "checkout", "frozen", markup)
	h.Must(t, chromedp.Do(ctx, chromedp.SendKeys(chromedp.CSS("#search"), "storefr")))
	h.Contains(t, text("#rows"), "checkout", "frozen")
	h.Lacks(t, text("#rows"), markup, "anonymous")

	click(`#rows tr:first-child [title="key: write some"]`)
	h.Equal(t, "the panel's title", text("#panel-title"), "checkout")
	h.Contains(t, text("#paths .write"), "checkout", `role "storefront"`, `policy "shop"`, `key_prefix "shop/" { policy = "write" }`)
	h.Contains(t, text("#paths .read"), "<img src=x")
	h.Lacks(t, text("#paths"), `service "shop"`)
	click("#panel form button")
	click("#rows tr:last-child th button")
	h.Contains(t, text("#paths .beaten"), `It loses to key_prefix "shop/" { policy = "deny" } in policy "freeze"`)

	h.Equal(t, "the page", evaluate(`document.title + ", images: " + document.images.length`), "Consul ACL audit, images: 0")
}
