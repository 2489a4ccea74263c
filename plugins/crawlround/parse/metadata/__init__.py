"""A page's headline, language and date, from what it declares and what it shows."""
