"""When a host may be asked, and for what: robots.txt, delays and pauses."""
