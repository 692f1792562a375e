package audit_test

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	h "keyward/tests/harness"
)

// browser opens a page in headless Chromium. The test fails if the page loads anything else, or has an error.
func browser(t *testing.T, html string) page {
	t.Helper()
	file := h.WriteFile(t, filepath.Join(t.TempDir(), "audit.html"), html)
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(h.Tool(t, "chromium", "bin", "chromium")),
		chromedp.DisableGPU, chromedp.Flag("disable-component-update", true), chromedp.NoSandbox) // root, and many kernels, allow none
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
	return page{t, ctx}
}

type page struct {
	t   *testing.T
	ctx context.Context //nolint:containedctx // it is the browser's tab
}

// pageOf opens the report of a server.
func pageOf(t *testing.T, c *h.Consul) page {
	t.Helper()
	return browser(t, c.Keyward("audit", "--format", "html").Exits(0).Stdout)
}

func (p page) evaluate(script string, values ...any) string {
	p.t.Helper()
	for i := range values {
		values[i] = h.JSON(values[i])
	}
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[string]("String("+fmt.Sprintf(script, values...)+")"))
	h.Must(p.t, err)
	return value
}

// text joins that of all the elements that match.
func (p page) text(selector string) string {
	p.t.Helper()
	return p.evaluate(`[...document.querySelectorAll(%s)].map((e) => e.innerText).join("\n")`, selector)
}

func (p page) click(selector chromedp.CSS) {
	p.t.Helper()
	h.Must(p.t, chromedp.Do(p.ctx, chromedp.Click(selector)))
}

func (p page) fill(id, value string) {
	p.t.Helper()
	p.evaluate(`(byId(%[1]s).value = %s, byId(%[1]s).dispatchEvent(new Event("input")))`, id, value)
}

func (p page) press(keys string) {
	p.t.Helper()
	h.Must(p.t, chromedp.Do(p.ctx, chromedp.KeyEvent(keys)))
}

func (p page) ask(level, resource, name string) {
	p.t.Helper()
	p.fill("ask-resource", resource)
	p.fill("ask-level", level)
	p.fill("ask-name", name)
}

// open shows the panel of the first token that a search finds.
func (p page) open(search string) {
	p.t.Helper()
	p.evaluate(`byId("panel").close()`)
	p.fill("search", search)
	p.click("#rows th button")
}

// printed returns the text of the page as a PDF, on one line.
func (p page) printed() string {
	p.t.Helper()
	pdf, err := chromedp.Run(p.ctx, chromedp.PrintToPDF())
	h.Must(p.t, err)
	file := h.WriteFile(p.t, filepath.Join(p.t.TempDir(), "audit.pdf"), string(pdf))
	return strings.Join(strings.Fields(h.Output(p.t, h.Command(p.t, h.Tool(p.t, "poppler", "bin", "pdftotext"), "-raw", file, "-"))), " ")
}

func (p page) prefersDark() {
	p.t.Helper()
	dark := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: "dark"}}}
	_, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, dark)
	h.Must(p.t, err)
}
