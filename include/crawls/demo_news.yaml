# An hourly crawl of the demo web's news site: its front page and feed every hour, and each article once.
seeds: ["http://news.harbour.test:8642/"]
store: ../../.local/stores/demo_news
schedule: "@hourly"
continue_for: 20m        # fetch an article in the hour that finds it
strategy: newest
recrawl:
  after: never
  seeds_after: 1h
agent: "crawlround-demo/1.0"
politeness:
  delay: 0.1s
network:                 # only the demo needs this: its name server and its sites are on loopback
  dns: ["127.0.0.1:8653"]
  allow_private: ["127.0.0.1/32"]
