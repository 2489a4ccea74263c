"""From a page's blocks to its text, Markdown and terms."""
