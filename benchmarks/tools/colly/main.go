// Colly, tuned, writing each page's text and links as JSON Lines: colly OUTPUT SEED...
// It stays on the seeds' origins, and uses no proxy.
package main

import (
	"bufio"
	"encoding/json"
	"log"
	"net/http"
	"net/url"
	"os"
	"runtime/debug"
	"strings"
	"sync"

	"github.com/gocolly/colly/v2"
)

const connectionsForAHost = 8

// Without a limit, answers arrive faster than they are parsed, and their trees fill the memory.
const pagesAtOnce = 1024

type record struct {
	URL   string   `json:"url"`
	Title string   `json:"title"`
	Text  string   `json:"text"`
	Links []string `json:"links"`
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func newCollector(seeds []string) *colly.Collector {
	// Its own check for repeats is off, since it comes after the work of making a request.
	collector := colly.NewCollector(colly.Async(), colly.AllowURLRevisit(), colly.MaxBodySize(0))
	collector.IgnoreRobotsTxt = false
	collector.DisableCookies()
	collector.WithTransport(&http.Transport{MaxIdleConnsPerHost: connectionsForAHost, ForceAttemptHTTP2: true})
	for _, seed := range seeds {
		address, err := url.Parse(seed)
		check(err)
		collector.AllowedDomains = append(collector.AllowedDomains, address.Hostname())
		check(collector.Limit(&colly.LimitRule{DomainGlob: address.Host, Parallelism: connectionsForAHost}))
	}
	return collector
}

// linksOf resolves each distinct link once.
func linksOf(page *colly.HTMLElement) (links []string) {
	met := map[string]struct{}{}
	for _, anchor := range page.DOM.Find("a").Nodes {
		for _, attribute := range anchor.Attr {
			href, _, _ := strings.Cut(attribute.Val, "#")
			if _, again := met[href]; again || attribute.Key != "href" {
				continue
			}
			met[href] = struct{}{}
			if target, err := page.Request.URL.Parse(href); err == nil {
				links = append(links, target.String())
			}
		}
	}
	return links
}

func main() {
	debug.SetGCPercent(400)
	file, err := os.Create(os.Args[1])
	check(err)
	output, seeds := bufio.NewWriterSize(file, 1<<20), os.Args[2:]
	lines := json.NewEncoder(output)
	lines.SetEscapeHTML(false)

	collector := newCollector(seeds)
	turns := make(chan struct{}, pagesAtOnce)
	collector.OnRequest(func(*colly.Request) { turns <- struct{}{} })
	collector.OnScraped(func(*colly.Response) { <-turns })
	collector.OnError(func(*colly.Response, error) { <-turns })
	var writing sync.Mutex
	var known sync.Map
	visit := func(link string) {
		if _, isKnown := known.LoadOrStore(link, nil); !isKnown {
			check(collector.Visit(link))
		}
	}
	collector.OnHTML("html", func(page *colly.HTMLElement) {
		address, parts := page.Request.URL, page.DOM.Children()
		row := record{address.String(), parts.First().ChildrenFiltered("title").Text(), parts.Last().Text(), linksOf(page)}
		writing.Lock()
		check(lines.Encode(row))
		writing.Unlock()
		site := address.Scheme + "://" + address.Host + "/"
		for _, link := range row.Links {
			if strings.HasPrefix(link, site) {
				visit(link)
			}
		}
	})
	for _, seed := range seeds {
		visit(seed)
	}
	collector.Wait()
	check(output.Flush())
	check(file.Close())
}
