//go:build console && unix

package console_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"brine/test/rig"
)

// tab is a browser's tab, used as a person would: by the mouse and the keys.
type tab struct {
	t   *testing.T
	ctx context.Context
}

// openTab fails the test on any exception, violated policy or other error in the browser's log.
func openTab(t *testing.T, url string) *tab {
	t.Helper()
	return openTabWith(t, url, func(complaint string) { t.Errorf("the browser logged: %s", complaint) })
}

func openTabWith(t *testing.T, url string, complain func(string)) *tab {
	t.Helper()
	ctx, closeTab := chromedp.NewContext(browser)
	p := &tab{t, ctx}
	if err := chromedp.Do(ctx); err != nil {
		t.Fatal(err)
	}
	messages, read := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(read)
		for message, err := range messages {
			if err != nil {
				return
			}
			// The browser also logs each refusal that a test asks for.
			isCall := strings.Contains(message.URL, "/v1/") && strings.HasPrefix(message.Text, "Failed to load resource")
			if !isCall && (message.Type == chromedp.ConsoleException || message.Type == "error" || message.Type == "warning") {
				complain(fmt.Sprintf("%s (%s:%d)", message.Text, message.URL, message.Line+1))
			}
		}
	}()
	t.Cleanup(func() {
		closeTab()
		<-read
	})
	p.do(chromedp.EmulateViewport(1280, 800), chromedp.Navigate(url))
	return p
}

func (s *site) open(t *testing.T, user, page string) *tab {
	t.Helper()
	p := openTab(t, s.url+"/console/#/"+page)
	p.logIn(user, password)
	p.sees("header", "Log out")
	return p
}

func (p *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, rig.Patience)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		p.t.Fatal(err)
	}
}

// evaluate calls a JavaScript function.
func evaluate[Result any](p *tab, function string, args ...any) Result {
	p.t.Helper()
	list, err := json.Marshal(append([]any{}, args...))
	if err != nil {
		p.t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(p.ctx, rig.Patience)
	defer cancel()
	result, err := chromedp.Run(ctx, chromedp.Evaluate[Result](fmt.Sprintf("(%s)(...%s)", function, list), chromedp.EvalAwaitPromise))
	if err != nil {
		p.t.Fatalf("%s: %v", function, err)
	}
	return result
}

// visible is JavaScript for the visible elements that fit selector.
const visible = `[...document.querySelectorAll(selector)].filter((one) => one.checkVisibility())`

func (p *tab) texts(selector string) []string {
	p.t.Helper()
	return evaluate[[]string](p, `(selector) => `+visible+`.map((one) => one.innerText.replace(/\s+/g, " ").trim())`, selector)
}

func (p *tab) text(selector string) string { return strings.Join(p.texts(selector), " | ") }

func (p *tab) until(what string, met func() bool) {
	p.t.Helper()
	for deadline := time.Now().Add(rig.Patience / 2); !met(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.t.Fatalf("waited in vain until %s; the page has:\n%.3000s", what, p.text("body"))
		}
	}
}

// sees waits until the elements have all the texts.
func (p *tab) sees(selector string, texts ...string) {
	p.t.Helper()
	for _, text := range texts {
		p.until(selector+" has "+text, func() bool { return strings.Contains(p.text(selector), text) })
	}
}

// reads waits until the elements have exactly these texts.
func (p *tab) reads(selector string, texts ...string) {
	p.t.Helper()
	want := strings.Join(texts, " | ")
	p.until(fmt.Sprintf("%s reads %q", selector, want), func() bool { return len(p.texts(selector)) == len(texts) && p.text(selector) == want })
}

func (p *tab) count(selector string, want int) {
	p.t.Helper()
	p.until(fmt.Sprintf("there are %d of %s", want, selector), func() bool { return len(p.texts(selector)) == want })
}

// click presses the first element that has a text.
func (p *tab) click(selector, text string) {
	p.t.Helper()
	var point []float64
	p.until(selector+" "+text+" can be clicked", func() bool {
		point = evaluate[[]float64](p, `(selector, text) => {
			const found = `+visible+`.find((one) => one.innerText.includes(text) && !one.disabled);
			found?.scrollIntoView({block: "center"});
			const box = found?.getBoundingClientRect();
			return box ? [box.x + Math.min(box.width / 2, 20), box.y + Math.min(box.height / 2, 12)] : [];
		}`, selector, text)
		return len(point) > 0
	})
	p.do(chromedp.MouseClickXY(point[0], point[1]))
}

func (p *tab) press(keys string) { p.do(chromedp.KeyEvent(keys)) }

// enter replaces the text of a field.
func (p *tab) enter(name, text string) {
	p.t.Helper()
	p.until("there is a field "+name, func() bool {
		return evaluate[bool](p, `(selector) => `+visible+`.some((one) => (one.focus(), one.select(), true))`, "[name="+name+"]")
	})
	if p.press(kb.Backspace); text == "" {
		return
	}
	if _, err := chromedp.Call(p.ctx, input.InsertText, input.InsertTextParams{Text: text}); err != nil {
		p.t.Fatal(err)
	}
}

func (p *tab) logIn(user, password string) {
	p.t.Helper()
	p.enter("username", user)
	p.enter("password", password)
	p.press(kb.Enter)
}

func (p *tab) visit(page string) { evaluate[string](p, `(page) => location.hash = "#/" + page`, page) }

func (p *tab) preview(target, function, words string) {
	p.t.Helper()
	p.enter("tgt", target)
	p.enter("fun", function)
	p.enter("arg", words)
	p.press(kb.Enter)
}

// fitsNarrowWindow checks that nothing has to be scrolled sideways on a phone, and takes screenshots if asked.
func (p *tab) fitsNarrowWindow(name string) {
	p.t.Helper()
	p.shoot(name, "light")
	p.shoot(name, "dark")
	p.do(chromedp.EmulateViewport(390, 800))
	p.until("the page fits a narrow window", func() bool {
		return evaluate[bool](p, `() => document.documentElement.scrollWidth <= document.documentElement.clientWidth`)
	})
	p.shoot(name+"-narrow", "light")
	p.do(chromedp.EmulateViewport(1280, 800))
}

func (p *tab) shoot(name, scheme string) {
	p.t.Helper()
	media := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}
	if _, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, media); err != nil {
		p.t.Fatal(err)
	}
	evaluate[float64](p, `async () => { scrollTo(0, 0); await new Promise(requestAnimationFrame); return new Promise(requestAnimationFrame) }`)
	if *shots == "" {
		return
	}
	picture, err := chromedp.Run(p.ctx, chromedp.CaptureScreenshot())
	if err == nil {
		err = os.WriteFile(filepath.Join(*shots, name+"-"+scheme+".png"), picture, 0o644)
	}
	if err != nil {
		p.t.Fatal(err)
	}
}
