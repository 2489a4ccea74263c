"""The stage that gives pages to the browser."""
