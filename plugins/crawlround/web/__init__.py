"""The web's formats: URLs, HTTP messages, content codings, charsets and dates."""
