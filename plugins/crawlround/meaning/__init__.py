"""What focus and search share: words, stems, and the optional embedding model."""
