"""Reads PDFs: PDFium gives words with their places, and these modules find the layout."""
