"""Polite HTTP: host queues, DNS, robots.txt, logins and WARC writing."""
