"""Text, charts and the web page. Nothing here reads the database or computes a metric."""
